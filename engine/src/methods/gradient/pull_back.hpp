#pragma once

#include "methods/gradient/segments.hpp"
#include "passes/router.hpp"

namespace paulium::engine {

/// Collective. Takes the backward sweep through the head of a segment. `before` has the rows of the
/// forward sweep at its start, and `after` those of the backward sweep at the end of the head.
/// Returns the former, each with its derivative.
RawSum pull_back(Router& router, const Truncation& truncation, const Segment& segment,
                 RawSum before, RawSum after);

}  // namespace paulium::engine
