// The constants were chosen on the tuning families of bench/accuracy/families.py.
#include "methods/propagation/uncertainty.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "methods/propagation/ladder.hpp"
#include "passes/row_maps.hpp"
#include "rules/truncation.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/expectation.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kLeastRungs = 3;
/// Where the discarded norm has stopped falling, the value may yet move this many times as far.
constexpr double kMostExtrapolation = 1.5;
/// Values can rest on a plateau while about this many contributions lie just under the threshold.
constexpr double kUnseenTerms = 8;
constexpr int kOctaves = 8;
/// Dropped terms are this many times under the threshold in most circuits, and more at small
/// angles.
constexpr double kUsualDepth = 2;
constexpr double kMostDepth = 3;
/// Rungs whose error figures both differ by less than this share have kept much the same terms.
constexpr double kStalledShare = 0.01;
/// As shares of the operator's norm: the most uncertainty and discarded norm of a settled ladder.
constexpr double kSettledShare = 0.01;
constexpr double kSettledLoss = 0.5;

/// The mean size of the dropped terms, weighted by size.
double dropped_size(double error_bound, double discarded_norm) {
  return error_bound > 0 ? discarded_norm * (discarded_norm / error_bound) : 0;
}

/// If the error falls with the discarded norm, each earlier rung gives an estimate of it.
double drift(const Convergence& ladder, const std::vector<std::size_t>& rungs) {
  const std::size_t last = rungs[0];
  const double left = ladder.discarded_norm[last];
  double length = 0;
  double weights = 0;
  for (std::size_t k = 1; k < rungs.size(); ++k) {
    const std::size_t rung = rungs[k];
    const double gained = ladder.discarded_norm[rung] - left;
    const double factor = left >= kMostExtrapolation * gained ? kMostExtrapolation : left / gained;
    const double weight = ladder.thresholds[rungs[1]] / ladder.thresholds[rung];
    const double estimate = factor * std::abs(ladder.values[rung] - ladder.value);
    length = std::hypot(length, std::sqrt(weight) * estimate);
    weights += weight;
  }
  return length / std::sqrt(weights);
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

/// What may lie under the threshold and has not shown in the values.
double unseen(const Outcome& last, const Evidence& evidence, const Options& options,
              bool other_cuts) {
  const Sizes& sizes = evidence.sizes;
  const double threshold = working_threshold(last, options);
  // Each term of the operator has unseen contributions of its own.
  const double by_chance =
      std::max(kUnseenTerms * threshold, other_cuts ? last.discarded_norm : 0) *
      (sizes.sum / sizes.norm);
  // At small angles they are the same branch again and again, and all of one sign.
  const double repeated =
      std::max(0.0, evidence.repeats - kUnseenTerms) * threshold * (sizes.sum / sizes.largest);
  // Those just above the threshold tell of those under it, which reach the deeper, the further
  // under it the dropped terms were.
  const double depth =
      std::min(kMostDepth, threshold / dropped_size(last.error_bound, last.discarded_norm));
  return by_chance + repeated + 4 * std::pow(depth / kUsualDepth, 4) * evidence.smallest;
}

/// The discarded norm bounds what terms with random signs would add to the value. But the repeats
/// of a weak gate drop the same branch with the same sign, and so do the terms of the operator.
/// Values also rest on longer plateaus than in the Pauli basis.
double centered_guess(double drift, const Outcome& last, const Evidence& evidence) {
  constexpr double kDrifts = 3;
  constexpr double kNorms = 0.25;
  return kDrifts * drift + kNorms * last.discarded_norm * std::max(1.0, evidence.repeats) *
                               (evidence.sizes.sum / evidence.sizes.norm);
}

}  // namespace

double working_threshold(const Outcome& run, const Options& options) {
  if (options.weight_decay == 1) return options.threshold;
  return std::max(options.threshold,
                  kUsualDepth * dropped_size(run.error_bound, run.discarded_norm));
}

double smallest_contributions(Run& run, const Layout& layout, const Terms& terms,
                              const State& state, double threshold) {
  std::vector<PerWorker<ExactComplexSum>> sums(kOctaves, PerWorker<ExactComplexSum>(run));
  std::array<double, kOctaves> ends{};
  for (int octave = 0; octave < kOctaves; ++octave)
    ends[octave] = std::ldexp(threshold, octave + 1);
  for_each_part(run, terms, state, [&](const Terms& some) {
    const auto value_of = string_values(run, layout, some, state);
    run.for_each_block(some.blocks, [&](std::size_t worker, const Block& block) {
      for_each_row(block.span(), some.shape, [&](const Word* row) {
        const auto octave =
            std::upper_bound(ends.begin(), ends.end(), size_of(row, some.shape)) - ends.begin();
        if (octave == kOctaves || weight_of(row, some.shape.words) == 0) return;
        sums[octave][worker].add(value_of(row) * coefficient(row, some.shape));
      });
    });
  });
  double length = 0;
  for (int octave = 0; octave < kOctaves; ++octave)
    length = std::hypot(length, std::ldexp(std::abs(total(run, sums[octave])), -octave));
  return length;
}

void estimate_uncertainty(Convergence& ladder, const Evidence& evidence, const Options& lowest) {
  const double norm = evidence.sizes.norm;
  const std::vector<std::size_t> rungs = rising(ladder.thresholds);
  const Outcome last{ladder.error_bound[rungs[0]], ladder.discarded_norm[rungs[0]]};
  ladder.value = ladder.values[rungs[0]];
  double estimate = last.error_bound;
  if (estimate > 0 && rungs.size() >= kLeastRungs && norm > 0 && !has_stalled(ladder, rungs)) {
    double guess =
        lowest.basis == Basis::centered
            ? centered_guess(drift(ladder, rungs), last, evidence)
            : drift(ladder, rungs) + unseen(last, evidence, lowest, has_other_cuts(ladder, lowest));
    // Once nearly all of the operator is gone, a value that still moves may be half of the truth.
    if (guess > kSettledShare * norm) {
      guess += std::pow(std::min(1.0, last.discarded_norm / norm), 8) *
               std::abs(ladder.value - evidence.identity);
    }
    estimate = std::min(estimate, evidence.gain * guess);
  }
  ladder.uncertainty = estimate + kCliffordTolerance * evidence.sizes.sum;
  ladder.settled = ladder.uncertainty <= kSettledShare * norm &&
                   last.discarded_norm <= kSettledLoss * norm / evidence.gain;
}

}  // namespace paulium::engine
