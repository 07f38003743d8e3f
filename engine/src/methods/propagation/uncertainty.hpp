// How far the last value of a ladder may be from the truth, for `converge` and `estimate`.
// docs/accuracy.md gives the reasons, and bench/accuracy measures it.
#pragma once

#include <span>

#include "paulium/engine/propagate.hpp"
#include "sums/measures.hpp"

namespace paulium::engine {

/// One number of one run.
struct Rung {
  /// See `cut_of`.
  double cut = 0;
  Complex value{};
  double error_bound = 0;
  double discarded_norm = 0;
};

/// What the estimator reads besides the rungs.
struct Evidence {
  /// Of the operator before the circuit.
  Sizes sizes{};
  /// What its identity term adds to the value.
  Complex identity{};
  Basis basis = Basis::pauli;
  std::size_t symmetry_order = 1;
  /// See `build_up`.
  double repeats = 0;
  /// The most that inverse noise can enlarge what was dropped.
  double gain = 1;
  /// The rungs do not vary these, so equal values say nothing of what they have dropped.
  bool has_other_cuts = false;
};

/// The size under which a run dropped terms. Under `weight_decay` or `max_terms` that is above its
/// threshold.
double cut_of(const Options& options, double error_bound, double discarded_norm);

/// The drift and the unseen part, from rungs whose cuts fall. They are infinite where the rungs
/// say nothing.
UncertaintyParts guess_error(std::span<const Rung> rungs, const Evidence& evidence);

/// To add to the unseen part. Where lower cuts bring back none of what was dropped, the rungs
/// cannot tell whether it matters. It is taken to add at most `at_stake`.
double lost_error(std::span<const Rung> rungs, const Evidence& evidence, double at_stake);

/// A guess within what is certain, and with rounding.
UncertaintyParts within_bounds(UncertaintyParts guess, const Rung& last, const Evidence& evidence);

/// What to add to an uncertainty, given the distance to another method's value and its own.
double disagreement(double own, double distance, double other);

}  // namespace paulium::engine
