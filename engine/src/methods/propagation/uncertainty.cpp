// The six fitted constants were chosen on the tuning families of bench/accuracy. Both safeties
// were then raised, for other seeds of its held-out families and the 127-qubit kicked Ising curve.
#include "methods/propagation/uncertainty.hpp"

#include <algorithm>
#include <cmath>

#include "paulium/algebra/transfer.hpp"

namespace paulium::engine {
namespace {

/// The drift is this many times the error that the rungs extrapolate to. Values rest on longer
/// plateaus in the centered basis.
constexpr double kSafety = 3;
constexpr double kCenteredSafety = 5;
/// The error falls with the discarded norm, and at least as this power of the cut.
constexpr double kSlowestFall = 1.0 / 3;
/// Values can rest on a plateau while about this many contributions lie just under the cut.
constexpr double kUnseenTerms = 4;
/// Dropped terms that lie deeper than usual may add this many times their norm.
constexpr double kDeepNorms = 2;
/// What was dropped counts as lost by this power of the share of its norm that half the cut leaves.
constexpr double kOnsetOfLoss = 100;

constexpr std::size_t kLeastRungs = 3;
/// In most circuits, dropped terms are this many times under the cut.
constexpr double kUsualDepth = 2;
/// Rungs whose error figures both differ by less than this share have kept much the same terms.
constexpr double kStalledShare = 0.01;

/// The mean size of the dropped terms, weighted by size.
double dropped_size(double error_bound, double discarded_norm) {
  return discarded_norm * (discarded_norm / error_bound);
}

/// Each earlier rung gives an estimate of the last one's error. This is their root mean square.
double extrapolated_error(std::span<const Rung> rungs) {
  const Rung& last = rungs.back();
  double length = 0;
  double weights = 0;
  for (const Rung& rung : rungs.first(rungs.size() - 1)) {
    const double least = std::pow(rung.cut / last.cut, kSlowestFall);
    const double worse = std::max(rung.discarded_norm / last.discarded_norm, least);
    if (!(worse > 1)) continue;
    // Near rungs count most.
    const double weight = 1 / least;
    length =
        std::hypot(length, std::sqrt(weight) * std::abs(rung.value - last.value) / (worse - 1));
    weights += weight;
  }
  return weights > 0 ? length / std::sqrt(weights) : INFINITY;
}

/// The operator's 1-norm over its 2-norm. Merging adds up the images of a string.
double spread_of(const Evidence& evidence) {
  const double merged = std::sqrt(static_cast<double>(evidence.symmetry_order));
  return std::max(1.0, evidence.sizes.sum / evidence.sizes.norm / merged);
}

/// Then their values agree, whatever the truth is.
bool keep_the_same_terms(const Rung& a, const Rung& b) {
  const auto is_near = [](double x, double y) { return std::abs(x - y) <= kStalledShare * y; };
  return is_near(a.error_bound, b.error_bound) && is_near(a.discarded_norm, b.discarded_norm);
}

}  // namespace

double cut_of(const Options& options, double error_bound, double discarded_norm) {
  if ((options.weight_decay == 1 && !options.max_terms) || error_bound == 0)
    return options.threshold;
  return std::max(options.threshold, kUsualDepth * dropped_size(error_bound, discarded_norm));
}

UncertaintyParts guess_error(std::span<const Rung> rungs, const Evidence& evidence) {
  const Rung& last = rungs.back();
  if (last.error_bound == 0) return {};
  const Sizes& sizes = evidence.sizes;
  if (rungs.size() < kLeastRungs || sizes.norm == 0 ||
      keep_the_same_terms(rungs[rungs.size() - 2], last))
    return {.unseen = INFINITY};
  // Each term of the operator has unseen contributions of its own. At small angles they are the
  // same branch again and again.
  const double by_chance = std::max((kUnseenTerms + evidence.repeats) * last.cut,
                                    evidence.has_other_cuts ? last.discarded_norm : 0);
  // Weak gates, as in a molecule, drop little in all. But it lies too deep for the next rungs to
  // show, and has one sign.
  const bool is_centered = evidence.basis == Basis::centered;
  const double depth = last.cut / dropped_size(last.error_bound, last.discarded_norm);
  const double deep =
      is_centered || last.error_bound >= sizes.sum
          ? 0
          : kDeepNorms * last.discarded_norm * std::clamp(depth - kUsualDepth, 0.0, 1.0);
  return {.drift =
              evidence.gain * (is_centered ? kCenteredSafety : kSafety) * extrapolated_error(rungs),
          .unseen = evidence.gain * (by_chance * spread_of(evidence) + deep)};
}

double lost_error(std::span<const Rung> rungs, const Evidence& evidence, double at_stake) {
  if (rungs.size() < kLeastRungs || rungs.back().error_bound == 0) return 0;
  const Rung& last = rungs.back();
  double left = 0;
  for (const Rung& rung : rungs.last(kLeastRungs).first(kLeastRungs - 1)) {
    const double halvings = std::log2(rung.cut / last.cut);
    const double share = std::min(1.0, last.discarded_norm / rung.discarded_norm);
    left = std::max(left, halvings > 0 ? std::pow(share, 1 / halvings) : 1);
  }
  const double moved = std::abs(rungs[rungs.size() - 2].value - last.value);
  // Centered weights fall with a string's length, whether or not it matters.
  if (evidence.basis == Basis::centered && moved < last.cut) left = 1;
  return evidence.gain * std::pow(left, kOnsetOfLoss) *
         std::min(at_stake, last.discarded_norm * spread_of(evidence));
}

UncertaintyParts within_bounds(UncertaintyParts guess, const Rung& last, const Evidence& evidence) {
  const double range = evidence.gain * evidence.sizes.sum;
  const double bound = std::min(last.error_bound, std::abs(last.value - evidence.identity) + range);
  if (!(guess.total() <= bound)) guess = {.unseen = bound};
  guess.unseen += kCliffordTolerance * evidence.sizes.sum;
  return guess;
}

double disagreement(double own, double distance, double other) {
  if (own == 0) return 0;
  // Each takes the blame in proportion to its uncertainty. Equal ones both take all of it.
  return std::hypot(own, 2 * distance * (own / (own + other))) - own;
}

}  // namespace paulium::engine
