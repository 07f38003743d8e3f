#pragma once

#include <cstddef>
#include <vector>

#include "runtime/run.hpp"
#include "schedule/stage.hpp"
#include "storage/bins.hpp"

namespace paulium::engine {

/// Upper bounds on what a layer can make of its terms. They are whole numbers, so they
/// are the same on any number of threads and ranks.
struct Growth {
  /// Entry k bounds the number of terms after k steps.
  std::vector<std::size_t> terms;
  /// The most steps after which no single term can have become a giant coset.
  std::size_t safe_steps = 0;
  /// The most steps that are sure to double one term, if nothing is dropped.
  std::size_t doublings = 0;
};

/// Collective. The bounds take it that no term under the rule's threshold is kept.
/// If `thinned`, it looks at only some of the small terms, which stand for the rest.
Growth survey_growth(Run& run, const Stage& stage, const Bins& bins, const Rule& rule,
                     double tangent_scale, bool thinned);

/// For a run that drops nothing: throws OutOfMemory now if the stage's result cannot fit.
void require_room_for(const Growth& growth, std::size_t terms, RowShape shape, const Comm& comm);

}  // namespace paulium::engine
