// How far the last value of a ladder may be from the truth. docs/truncation.md gives the reasons
// for the estimate, and bench/accuracy/uncertainty.py measures it.
#pragma once

#include "paulium/engine/propagate.hpp"
#include "sums/measures.hpp"

namespace paulium::engine {

/// What the estimate reads besides the ladder.
struct Evidence {
  /// Of the operator before the circuit.
  Sizes sizes{};
  Complex identity{};
  /// See `build_up`.
  double repeats = 0;
  /// From `smallest_contributions`, at the lowest threshold.
  double smallest = 0;
  /// The most that inverse noise can enlarge what was dropped.
  double gain = 1;
};

/// The size under which a run dropped terms. With `weight_decay` that is above its threshold.
double working_threshold(const Outcome& run, const Options& options);

/// Collective. What the smallest of the final terms add to the value, scaled to one octave of
/// sizes.
double smallest_contributions(Run& run, const Layout& layout, const Terms& terms,
                              const State& state, double threshold);

/// Sets `value`, `uncertainty` and `settled`. `lowest` are the options of the lowest rung.
void estimate_uncertainty(Convergence& ladder, const Evidence& evidence, const Options& lowest);

}  // namespace paulium::engine
