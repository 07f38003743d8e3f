// Ground states, by rotating a Hamiltonian until a product state is its ground state.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

/// A flow after one batch of rotations.
struct FlowPoint {
  std::size_t rotations = 0;
  std::size_t terms = 0;
  double energy = 0;
  /// With an estimate of what truncation has hidden of it.
  double variance = 0;
  double error_bound = 0;
  double discarded_norm = 0;
};

/// The best flow of a call. Its error figures are those of `energy` as the value of `circuit`, and
/// `stats` counts all flows.
struct GroundState : Outcome {
  /// Truncation errs either way, so it is no upper bound on the true one.
  double energy = 0;
  double variance = 0;
  /// The energy at zero variance.
  double extrapolated = 0;
  /// How far that may be from the lowest energy. It is an estimate, not a bound.
  double uncertainty = 0;
  /// It takes the given state to the one found.
  Circuit circuit{0};
  double threshold = 0;
  std::vector<FlowPoint> history{};
};

struct FlowGoal {
  /// Under a checkpoint, it includes the time of the earlier calls.
  double seconds = 60;
  /// Gets the best so far after each flow and twice a second, on every rank. It is what an
  /// interrupted call leaves.
  std::function<void(const GroundState&)> watch{};
};

/// Goes downhill from `state`, and keeps its parities and its numbers of particles. It must
/// be a product of "01+-rl". Flows run at falling thresholds: down to the one in the options, or
/// without one as far as the time allows. It never throws for lack of time.
GroundState ground_state(const PauliSum& hamiltonian, const State& state, const FlowGoal& goal = {},
                         const Options& options = {});

}  // namespace paulium
