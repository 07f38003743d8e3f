#pragma once

#include "kernels/kernels.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// Takes a gradient's backward sweep through a stage of maps that cannot be undone. Rows whose
/// derivative is 0 are the operator before the stage, and the others hold the derivatives after it.
/// It writes the former, each with its derivative, and follows no string that `floor` drops.
void pull_back_bucket(const Stage& stage, const Rule& floor, Bucket bucket, Workspace& space,
                      Sink& sink);

}  // namespace paulium::engine
