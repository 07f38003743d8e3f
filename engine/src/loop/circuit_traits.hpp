#pragma once

#include <cstddef>

#include "schedule/lindblad.hpp"

namespace paulium::engine {

/// What a propagation needs to know of its circuit beside the program. Finding it reads every gate,
/// so the runs of one call share it.
struct CircuitTraits {
  std::size_t qubits = 0;
  bool hides_qubits = false;
  bool has_inverse_noise = false;
  /// Stages are not split to balance ranks or threads. So counts and error figures are the same on
  /// any number.
  bool ignores_ranks = false;
};

inline CircuitTraits traits_of(const Circuit& circuit) {
  return {circuit.num_qubits(), circuit.hidden_qubits() > 0, magnifies(circuit)};
}

}  // namespace paulium::engine
