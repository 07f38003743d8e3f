#pragma once

#include "files/archive.hpp"
#include "gradient/segments.hpp"
#include "runtime/crew.hpp"

namespace paulium::engine {

/// Collective. Takes the backward sweep through the head of a segment. `before` has the rows of the
/// forward sweep at its start, and `after` those of the backward sweep at the end of the head.
/// Returns the former, each with its derivative.
StoredSum pull_back(Crew& crew, const Segment& segment, StoredSum before, StoredSum after);

}  // namespace paulium::engine
