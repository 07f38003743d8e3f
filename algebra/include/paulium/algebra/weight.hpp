#pragma once

#include <cstddef>
#include <cstdint>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium {

/// What the weight of a string counts.
enum class Weight : std::uint8_t {
  /// Letters other than I.
  pauli,
  /// X and Y letters. Under Jordan-Wigner they are the unpaired modes.
  xy,
  /// Majorana operators, with qubit q as mode q: Z3 has 2, X0 has 1 and X1 has 3.
  majorana,
};

std::size_t weight_of(const PauliString& string, Weight weight);

}  // namespace paulium
