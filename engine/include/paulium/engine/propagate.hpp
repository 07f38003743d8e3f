#pragma once

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/state.hpp"

namespace paulium {

/// What truncation cost, and what the run did.
struct Outcome {
  /// The sum of |c| over all that was dropped. In the Heisenberg picture it bounds the error of
  /// any expectation value.
  double error_bound = 0;
  /// The root of the sum of |c|² over all that was dropped: an estimate, not a bound.
  double discarded_norm = 0;
  Stats stats{};
};

struct Result : Outcome {
  /// Spread over the ranks of the call.
  PauliSum op;
};

struct Expectation : Outcome {
  Complex value;
};

/// Pushes an operator through a circuit.
Result propagate(const PauliSum& op, const Circuit& circuit, const Options& options = {});

/// The value of `op` after the circuit has acted on `state`. It has the same bits as
/// `propagate(...).op.expectation(state)`, but skips terms that can no longer contribute.
Expectation expectation(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                        const Options& options = {});

}  // namespace paulium
