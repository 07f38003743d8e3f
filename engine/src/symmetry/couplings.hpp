#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium::engine {

/// Which qubits meet in a gate, or in a term of a Hamiltonian.
class Couplings {
 public:
  static constexpr std::uint32_t kApart = ~std::uint32_t{0};

  explicit Couplings(std::size_t qubits) : neighbours_(qubits) {}

  /// Joins its qubits.
  void add(const PauliString& string);

  std::size_t qubits() const { return neighbours_.size(); }
  /// For each qubit: the couplings on a shortest way to it, or kApart if that is over `most`.
  std::vector<std::uint32_t> distances_from(Qubit start, std::uint32_t most = kApart - 1) const;

 private:
  std::vector<std::vector<Qubit>> neighbours_;
};

}  // namespace paulium::engine
