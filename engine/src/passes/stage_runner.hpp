// How a store runs a stage on rows in bins: by the SIMD kernels, or by a recording.
#pragma once

#include <memory>
#include <vector>

#include "passes/router.hpp"

namespace paulium::engine {

struct StagePass {
  const StageTask& task;
  /// Of the bins that wait for it, over all ranks.
  const BinSizes& sizes;
  /// The cosets by which to bin its result, and about how many rows that has.
  const Partition& next;
  std::size_t expected_rows = 0;
};

/// Where the rows go that a stage makes of rows of this shape.
Route route_of(const StagePass& pass, RowShape shape, Router& router);

class StageRunner {
 public:
  virtual ~StageRunner() = default;
  /// Collective. Takes the rows through the stage's steps and its tail, under the run's rule.
  /// `bins` follow the stage's cosets, and are left empty.
  virtual Written run(Bins& bins, const StagePass& pass) = 0;
};

/// The SIMD kernels, on the router's threads and ranks.
std::unique_ptr<StageRunner> cpu_stage_runner(Router& router);

}  // namespace paulium::engine
