#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

namespace engine {
class Sector;
}

/// An operator within one sector of its Z2 symmetries, on one qubit fewer for each of them.
struct Tapered : Outcome {
  /// Another operator within the sector. Terms that leave it have no value there, and are left out.
  PauliSum apply(const PauliSum& other) const;
  /// Throws std::invalid_argument for a gate that is not a rotation within the sector.
  Circuit apply(const Circuit& circuit) const;

  PauliSum op;
  std::string state;
  /// The qubits that remain, by their old numbers.
  std::vector<Qubit> qubits;
  std::shared_ptr<const engine::Sector> sector;
};

/// Removes a qubit for each string of Z's that commutes with all terms. The basis state, over "01",
/// fixes their values. Terms under `threshold` do not break a symmetry: those that would are
/// dropped, and counted in the error figures.
Tapered taper(const PauliSum& op, std::string_view state, double threshold = 0);

}  // namespace paulium
