#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "paulium/algebra/gate.hpp"
#include "paulium/algebra/transfer.hpp"

namespace paulium {

/// The numbers of a matrix gate or a noise channel, checked. All its targets share one.
class Channel {
 public:
  /// How far the entries of the sum of K†K may be from those of the identity.
  static constexpr double kTraceTolerance = 1e-8;

  /// For the kinds that take probabilities, `damp_weight` with its two numbers, and
  /// `pauli_lindblad` with one rate. Throws std::invalid_argument.
  Channel(GateKind kind, std::vector<double> probabilities);
  /// For `unitary` and `kraus`. Throws std::invalid_argument.
  Channel(GateKind kind, std::vector<GateMatrix> matrices);

  const std::vector<double>& probabilities() const { return probabilities_; }
  const std::vector<GateMatrix>& matrices() const { return matrices_; }
  std::size_t arity() const { return heisenberg_.arity(); }

  /// For `pauli_error` and `pauli_lindblad`, these describe an X error on one qubit. For
  /// `damp_weight`, nothing.
  const Transfer& heisenberg() const { return heisenberg_; }
  const Transfer& schrodinger() const { return schrodinger_; }

  bool operator==(const Channel&) const = default;

 private:
  std::vector<double> probabilities_;
  std::vector<GateMatrix> matrices_;
  Transfer heisenberg_;
  Transfer schrodinger_;
};

/// The conjugate transpose.
GateMatrix adjoint(const GateMatrix& matrix);

}  // namespace paulium
