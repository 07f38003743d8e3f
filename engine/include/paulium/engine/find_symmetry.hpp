#pragma once

#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/algebra/symmetry.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/state.hpp"

namespace paulium {

struct Invariants {
  std::vector<Circuit> circuits{};
  std::vector<PauliSum> sums{};
  /// No matrix product state.
  std::vector<State> states{};
};

/// The permutations of qubits that leave each of these as it is. Gates that commute may change
/// places, and numbers count as equal only if they are. A search that takes too much work gives the
/// subgroup found so far. Collective if a sum is spread.
Symmetry find_symmetry(const Invariants& things);

}  // namespace paulium
