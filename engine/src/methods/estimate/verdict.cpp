#include "methods/estimate/verdict.hpp"

#include <algorithm>

namespace paulium::engine {
namespace {

/// Of one of the best ladder's numbers, in the light of the others'.
UncertaintyParts beside_others(const MethodLadder& best, const std::deque<MethodLadder>& ladders,
                               std::size_t at) {
  UncertaintyParts parts = best.parts()[at];
  const double own = parts.total();
  double through_other = INFINITY;
  for (const MethodLadder& other : ladders) {
    if (&other == &best || other.is_empty()) continue;
    const double distance = std::abs(other.answer().numbers[at] - best.answer().numbers[at]);
    const double theirs = other.parts()[at].total();
    parts.disagreement = std::max(parts.disagreement, disagreement(own, distance, theirs));
    // Where they contradict each other, either may be right. The search then tests the other.
    if (other.is_open)
      parts.disagreement = std::max(parts.disagreement, other.gap_to(best, at) - own);
    // At some times of a curve another method is far surer.
    if (2 * theirs < own) through_other = std::min(through_other, distance + 2 * theirs);
  }
  parts.disagreement = std::min(parts.disagreement, std::max(0.0, best.bound(at) - own));
  return through_other < parts.total() ? UncertaintyParts{.disagreement = through_other} : parts;
}

}  // namespace

const MethodLadder* best_of(const std::deque<MethodLadder>& ladders) {
  const MethodLadder& best = *std::ranges::min_element(ladders, {}, [](const MethodLadder& ladder) {
    return std::pair(ladder.mean_guess() + ladder.mean_step_error(), -ladder.spent());
  });
  return best.is_empty() ? nullptr : &best;
}

bool contradicts(const MethodLadder& other, const MethodLadder& best) {
  for (std::size_t at = 0; at < other.parts().size(); ++at) {
    if (other.gap_to(best, at) > best.parts()[at].total()) return true;
  }
  return false;
}

void give_verdict(const Question& question, const std::deque<MethodLadder>& ladders,
                  Estimate& estimate) {
  const MethodLadder* const best = best_of(ladders);
  const std::size_t times = question.num_times();
  const double range = question.magnifies ? INFINITY : question.sizes.sum;
  estimate.values.clear();
  estimate.overlaps.assign(times, {});
  estimate.overlap_uncertainties.assign(times, {});
  estimate.parts.assign(times, {});
  estimate.uncertainties.assign(times, 0);
  for (std::size_t time = 0, at = 0; time < times; ++time) {
    for (std::size_t k = 0; k < question.num_numbers(); ++k, ++at) {
      const Complex number = best != nullptr ? best->answer().numbers[at] : question.identities[k];
      const UncertaintyParts parts = best != nullptr
                                         ? beside_others(*best, ladders, at)
                                         : UncertaintyParts{.unseen = range * question.scales[k]};
      if (k < question.first_overlap()) {
        estimate.values.push_back(estimate.value = number);
      } else {
        estimate.overlaps[time].push_back(number);
        estimate.overlap_uncertainties[time].push_back(parts.total());
      }
      if (parts.total() <= estimate.uncertainties[time]) continue;
      estimate.parts[time] = parts;
      estimate.uncertainties[time] = parts.total();
    }
  }
  estimate.uncertainty = std::ranges::max(estimate.uncertainties);
  const std::vector<double> unknown(times, range);
  estimate.error_bound = best != nullptr ? best->answer().error_bound : unknown;
  estimate.discarded_norm = best != nullptr ? best->answer().discarded_norm : unknown;
}

}  // namespace paulium::engine
