#pragma once

#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "storage/orbits.hpp"

namespace paulium::engine {

/// Collective. The sum with one string for each orbit. Throws std::invalid_argument, naming a term,
/// if it is not invariant.
PauliSum by_orbit(Run& run, const Orbits& orbits, const PauliSum& sum, const char* name);

}  // namespace paulium::engine
