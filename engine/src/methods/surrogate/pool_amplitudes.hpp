#pragma once

#include <span>

#include "paulium/engine/propagate.hpp"

namespace paulium::engine {

/// Collective. `pool_gradients` for a unitary circuit and a state on the axes. All sums are real
/// and whole, and each generator has a largest coefficient of 1.
PoolGradients pool_by_amplitudes(const PauliSum& op, const Circuit& circuit,
                                 std::span<const PauliSum> generators, const State& state,
                                 const Options& options);

}  // namespace paulium::engine
