// Invariant sums that are stored as one string for each orbit. All these are collective.
#pragma once

#include "passes/router.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// The sum must be invariant.
PauliSum by_orbit(Run& run, Orbits& orbits, const PauliSum& sum);

/// For rows that have any string of each orbit, as those of a checkpoint.
RawSum chosen_again(Router& router, Orbits& orbits, RawSum sum);

/// See `Orbits::note_reach`.
void note_reach(Run& run, Orbits& orbits, const Terms& terms);

/// The expectation value in any state.
Complex evaluate_orbits(Run& run, const Orbits& orbits, const PauliSum& sum, const State& state);

}  // namespace paulium::engine
