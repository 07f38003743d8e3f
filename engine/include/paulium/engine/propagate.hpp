#pragma once

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/state.hpp"

namespace paulium {

struct Result : Outcome {
  /// Spread over the ranks of the call.
  PauliSum op;
};

/// Pushes an operator through a circuit.
Result propagate(const PauliSum& op, const Circuit& circuit, const Options& options = {});

/// The value of `op` after the circuit has acted on `state`. It has the same bits as
/// `propagate(...).op.expectation(state)`, but skips terms that can no longer contribute.
Expectation expectation(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                        const Options& options = {});

}  // namespace paulium
