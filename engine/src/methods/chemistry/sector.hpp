#pragma once

#include <string>
#include <vector>

#include "paulium/algebra/gf2.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// The basis states that an operator's terms can reach from one of them. Those differ from it by
/// the span of the terms' flips, so the bits on that span's pivots tell them apart.
class Sector {
 public:
  /// Collective. Terms under `threshold` are not followed. `state` has a 0 or 1 for each qubit.
  Sector(Run& run, const PauliSum& op, const std::string& state, double threshold);

  std::size_t num_qubits() const { return z_images_.size(); }
  /// The pivots, in rising order.
  const std::vector<Qubit>& kept() const { return kept_; }

  /// Whether the string keeps states within the sector.
  bool holds(const PauliString& string) const;
  /// For such a string: how it acts there, on the kept qubits, numbered from 0. The phase is 0 or
  /// 2.
  PauliProduct image(const PauliString& string) const;

 private:
  EchelonBasis flips_;
  std::vector<Qubit> kept_;
  std::vector<PauliProduct> z_images_;
};

}  // namespace paulium::engine
