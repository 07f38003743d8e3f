// docs/truncation.md gives the reasons for the estimate, and cases where it misleads.
#include <algorithm>
#include <cmath>

#include "methods/calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "methods/propagation/ladder.hpp"
#include "sums/expectation.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// The estimate reads at least this many of the lowest rungs, and all within a factor of the last.
constexpr std::size_t kLeastRungs = 3;
constexpr double kLeastSpan = 4;
/// Where the discarded norm has stopped falling, the value may yet move this many times as far.
constexpr double kMostExtrapolation = 2;
/// Values can rest on a plateau while about this many contributions lie just under the threshold.
constexpr double kUnseenTerms = 8;
/// Rungs whose error figures both differ by less than this share have kept much the same terms.
constexpr double kStalledShare = 0.01;
/// An uncertainty above this share of the operator's norm is not settled.
constexpr double kSettledShare = 0.01;

/// How far the last value may be from the truth, if the error falls with the discarded norm.
double drift(const Convergence& ladder, const std::vector<std::size_t>& rungs) {
  const std::size_t last = rungs[0];
  double most = 0;
  for (std::size_t k = 1; k < rungs.size(); ++k) {
    const std::size_t rung = rungs[k];
    if (k >= kLeastRungs && ladder.thresholds[rung] > kLeastSpan * ladder.thresholds[last]) break;
    // The rung before the last gives the estimate, with a margin of two. The older ones guard
    // against those two agreeing by chance.
    const double left = (k == 1 ? 2 : 1) * ladder.discarded_norm[last];
    const double gained = ladder.discarded_norm[rung] - ladder.discarded_norm[last];
    const double factor = left >= kMostExtrapolation * gained ? kMostExtrapolation : left / gained;
    most = std::max(most, factor * std::abs(ladder.values[rung] - ladder.values[last]));
  }
  return most;
}

/// The ladder does not vary these, so equal values say nothing of what they have dropped.
bool has_other_cuts(const Convergence& ladder, const Options& options) {
  return Truncation(options).has_fixed_cuts() || ladder.stats.memory_limited ||
         ladder.stats.peak_terms >= options.max_terms.value_or(SIZE_MAX);
}

/// Whether the lowest threshold kept next to nothing that the one before had dropped. Then their
/// values agree whatever the truth is.
bool has_stalled(const Convergence& ladder, const std::vector<std::size_t>& rungs) {
  const auto stands_still = [&](const std::vector<double>& figure) {
    return std::abs(figure[rungs[1]] - figure[rungs[0]]) <= kStalledShare * figure[rungs[0]];
  };
  return stands_still(ladder.error_bound) && stands_still(ladder.discarded_norm);
}

void estimate_uncertainty(Convergence& ladder, CompiledCircuit& compiled, const Options& options,
                          const Sizes& sizes) {
  const double norm = sizes.norm;
  const double one_norm = sizes.sum;
  const std::vector<std::size_t> rungs = rising(ladder.thresholds);
  const std::size_t last = rungs[0];
  ladder.value = ladder.values[last];
  const double threshold = ladder.thresholds[last];
  double estimate = ladder.error_bound[last];
  if (rungs.size() >= kLeastRungs && norm > 0 && !has_stalled(ladder, rungs)) {
    // Each term of the operator has unseen contributions of its own.
    double unseen = ladder.discarded_norm[last];
    if (!has_other_cuts(ladder, options)) unseen = std::min(unseen, kUnseenTerms * threshold);
    unseen *= one_norm / norm;
    // At small angles they are the same branch again and again, and all of one sign.
    const double repeats = build_up(*compiled.program());
    unseen += std::max(0.0, repeats - kUnseenTerms) * threshold * (one_norm / sizes.largest);
    double guess = drift(ladder, rungs) + unseen;
    // A value that still moves when most of the operator is gone gives no hint of where it ends.
    if (guess > kSettledShare * norm && ladder.discarded_norm[last] > norm / 2) {
      guess = std::max(guess, one_norm / norm * ladder.discarded_norm[last]);
    }
    estimate = std::min(estimate, guess);
  }
  ladder.uncertainty = estimate + kCliffordTolerance * one_norm;
  ladder.stats.suggested_threshold =
      compiled.small_angles().suggest_threshold(sizes.largest, threshold, ladder.error_bound[last]);
  ladder.settled = ladder.uncertainty <= kSettledShare * norm;
}

}  // namespace

Convergence converge(const PauliSum& op, const Circuit& circuit, std::span<const double> thresholds,
                     const State& state, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    require_heisenberg(options, "converge");
    refuse_sampling(options, "converge");
    check_thresholds(thresholds);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    Convergence ladder;
    ladder.thresholds.assign(thresholds.begin(), thresholds.end());
    Sizes sizes;
    {
      Run run(options, comm);
      Agreement(run, "converge").add("thresholds", thresholds).check();
      sizes = sizes_of(run, op);
    }
    CompiledCircuit compiled(circuit, options, &state);
    const Sequence sequence(options);
    for (const double threshold : thresholds) {
      Options rung = sequence.options();
      rung.threshold = threshold;
      const Expectation result = expectation_of(op, compiled, rung, comm);
      ladder.values.push_back(result.value);
      sequence.record(result, ladder);
    }
    estimate_uncertainty(ladder, compiled, options, sizes);
    return ladder;
  });
}

}  // namespace paulium
