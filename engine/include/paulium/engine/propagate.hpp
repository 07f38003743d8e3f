#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/solvers.hpp"
#include "paulium/engine/state.hpp"

namespace paulium {

struct Result : Outcome {
  /// Spread over the ranks of the call.
  PauliSum op;
};

/// Pushes an operator through a circuit. It takes over the terms of a sum that is moved in.
Result propagate(PauliSum op, const Circuit& circuit, const Options& options = {});

/// The value of `op` after the circuit has acted on `state`. In the Pauli basis it has the same
/// bits as `propagate(...).op.expectation(state)`, but skips terms that can no longer contribute.
Expectation expectation(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                        const Options& options = {});

/// The values of several operators, each in several states.
struct Expectations : Outcomes {
  /// `values[op][state]`. The error figures have one entry for each operator.
  std::vector<std::vector<Complex>> values{};
};

/// Each operator is propagated once for all the states, or in the centered basis once for each.
Expectations expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                          std::span<const State> states, const Options& options = {});

/// What `time_series` records after each step.
struct Recording {
  std::optional<State> state = "0";
  std::vector<PauliSum> overlaps{};
  /// Gets the number of steps done and the operator, on the calling thread of every rank. After a
  /// resume it is not called again for earlier steps.
  std::function<void(std::size_t, const PauliSum&)> callback{};
};

/// One run, recorded after 0, 1, ... `steps` repeats of `step`. The centered basis takes a run for
/// each time and records only values. There, and with a symmetry, `op` is left empty.
Series time_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                   const Recording& recording = {}, const Options& options = {});

/// Several operators at several times. Each table has a row for each time, or none if there is no
/// operator, and in it an entry for each operator.
struct Profile {
  std::vector<std::vector<Complex>> values{};
  std::vector<std::vector<double>> error_bound{};
  std::vector<std::vector<double>> discarded_norm{};
  Stats stats{};
};

/// The values of a `time_series` for each operator.
Profile time_profile(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                     const State& state = "0", const Options& options = {});

struct Gradient : Outcome {
  double value = 0;
  /// By the angle of each rotation, in the order written.
  std::vector<double> gradient{};
  Values by_parameter{};
};

/// The value of a Hermitian operator and all its derivatives, by one sweep forward and one back.
/// The error figures are those of the value.
Gradient gradient(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                  const Values& parameters = {}, const Options& options = {});

/// The error figures bound `value`, and estimate the error of each derivative over the largest
/// coefficient of its generator.
struct PoolGradients : Outcome {
  /// With nothing appended.
  double value = 0;
  std::vector<double> values{};
};

/// For each generator, the derivative at 0 of appending `Circuit::evolution` by it, from one
/// recording. It takes the options of `surrogate`.
PoolGradients pool_gradients(const PauliSum& op, const Circuit& circuit,
                             std::span<const PauliSum> pool, const State& state = "0",
                             const Options& options = {});

/// Where an uncertainty comes from.
struct UncertaintyParts {
  /// How the value moves as the limits are relaxed.
  double drift = 0;
  /// What may lie under the cut and has not moved it. Or `error_bound`, where that is all we know.
  double unseen = 0;
  /// The distance to the values of other methods.
  double disagreement = 0;
  double time_step = 0;

  double total() const { return drift + unseen + disagreement + time_step; }
};

/// A ladder of thresholds. The error figures have one entry for each.
struct Convergence : Outcomes {
  std::vector<double> thresholds{};
  std::vector<Complex> values{};
  /// At the lowest threshold.
  Complex value{};
  /// An estimate of how far `value` may be from the true one. It is not a bound.
  double uncertainty = 0;
  /// Whether the values have stopped moving, with at most half of the norm discarded.
  bool settled = false;
  UncertaintyParts parts{};
};

/// Runs `expectation` at each threshold, in place of the one in the options.
Convergence converge(const PauliSum& op, const Circuit& circuit, std::span<const double> thresholds,
                     const State& state = "0", const Options& options = {});

/// A hash of the gates and the width, which is the same in any process and in any version.
std::uint64_t digest(const Circuit& circuit);

}  // namespace paulium
