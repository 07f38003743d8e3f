#pragma once

#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "storage/orbits.hpp"

namespace paulium::engine {

/// Collective. The sum with one string for each orbit. Throws std::invalid_argument, naming a term,
/// if it is not invariant.
PauliSum by_orbit(Run& run, const Orbits& orbits, const PauliSum& sum, const char* name);

/// Collective. Throws std::invalid_argument unless the translations take each of these sums to
/// another of them.
void check_invariant_set(const Orbits& orbits, std::span<const PauliSum> sums, const char* name);

/// Collective. The expectation value of a sum that is stored by orbit, in any state.
Complex evaluate_orbits(Run& run, const Orbits& orbits, const PauliSum& sum, const State& state);

}  // namespace paulium::engine
