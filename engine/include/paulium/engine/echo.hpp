// Echoes and out-of-time-order correlators. They are sums of squares, so they are found by
// sampling, which reaches operators that a threshold would wipe out. Runs use the seeds from
// `options.seed` on.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/solvers.hpp"

namespace paulium {

/// A ladder of thresholds. The error figures have one entry for each: the largest over the seeds.
struct Echo : Outcomes {
  std::vector<double> thresholds{};
  /// Over all seeds. NaN where no term was left.
  std::vector<Complex> values{};
  /// From the spread over seeds. They do not show the bias of sampling. Infinite for one seed.
  std::vector<double> standard_error{};
  /// At the lowest threshold.
  Complex value{};
  /// An estimate of how far `value` may be from the true one, from the spread over seeds and the
  /// drift along the ladder. It is not a bound.
  double uncertainty = 0;
  bool settled = false;
};

/// Tr(A† kick† A kick) / Tr(A†A), for A = `propagate(op, circuit)` at each threshold. The kick is
/// applied exactly.
Echo echo(const PauliSum& op, const Circuit& circuit, const Circuit& kick,
          std::span<const double> thresholds, std::size_t seeds = 4, const Options& options = {});

/// The error figures have one entry for each time: the largest over the seeds.
struct Otoc : Outcomes {
  /// `values[t][q]`, over all seeds.
  std::vector<std::vector<double>> values{};
  /// As for `Echo`.
  std::vector<std::vector<double>> standard_error{};
};

/// Tr([V, O(t)]† [V, O(t)]) / Tr(O†O), for V = `letter` on each qubit, after 0, 1, ... `steps`
/// repeats of `step`. Terms under `options.threshold` are sampled.
Otoc otoc(const PauliSum& op, const Circuit& step, std::size_t steps, Letter letter = Letter::Z,
          std::size_t seeds = 4, const Options& options = {});

}  // namespace paulium
