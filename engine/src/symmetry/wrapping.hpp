#pragma once

#include <cstdint>
#include <span>

#include "symmetry/usable_group.hpp"

namespace paulium::engine {

/// Half the shortest way round the torus, in couplings, or `Couplings::kApart` if there is no
/// torus. `nearest` has all qubits by their `distances` from the first.
std::uint32_t half_way_round(const SymmetryInUse& symmetry, std::span<const Qubit> nearest,
                             std::span<const std::uint32_t> distances);

}  // namespace paulium::engine
