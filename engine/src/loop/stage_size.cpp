#include "loop/stage_size.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "storage/size_switches.hpp"

namespace paulium::engine {

std::size_t horizon_for(std::size_t terms) {
  constexpr std::size_t kLeastSteps = 64;
  constexpr std::size_t kStepsPerTerm = 8;
  const std::size_t most = method_switches.stage_steps.size;
  // A power of two, so that a step which repeats gets the same plans.
  return std::min(most, std::bit_floor(kLeastSteps + kStepsPerTerm * std::min(terms, most)));
}

bool are_crowded(const BinSizes& sizes, std::size_t binned_for) {
  const std::size_t bins = basic_bin_count(binned_for);
  return bins < basic_bin_count(sizes.total) &&
         sizes.total > bins * method_switches.crowded_bin.size &&
         method_switches.crowded_bin.note();
}

bool has_giant_coset(const BinSizes& sizes, std::size_t binned_for) {
  const std::size_t share = 3 * sizes.total / basic_bin_count(SIZE_MAX);
  const auto merged = static_cast<std::ptrdiff_t>(sizes.rows.size() / basic_bin_count(binned_for));
  for (auto first = sizes.rows.begin(); first != sizes.rows.end(); first += merged) {
    const std::size_t rows = std::accumulate(first, first + merged, std::size_t{0});
    if (rows > method_switches.giant_coset.size + share) return method_switches.giant_coset.note();
  }
  return false;
}

bool has_overfull_bin(const BinSizes& sizes, std::size_t ranks, std::size_t room) {
  const std::size_t fullest = std::ranges::max(sizes.rows);
  const std::size_t excess = fullest - sizes.total / sizes.rows.size();
  return (fullest > sizes.total / ranks || excess > room) &&
         speed_switches.uneven_bin.reached_by(excess);
}

std::size_t room_for_thread(std::size_t terms, std::size_t threads) {
  return std::max(4 * speed_switches.uneven_bin.size, terms / threads);
}

std::size_t growth_limit(const Truncation& truncation, std::size_t terms) {
  // A stage ends early where it could make more than this many times `max_terms`.
  constexpr std::size_t kMultiple = 8;
  // Under other cuts between stages, a smaller sum may grow as if it had this many terms.
  constexpr std::size_t kFreeTerms = 4096;
  // And with a threshold, the bound on growth is about this much above the truth.
  constexpr std::size_t kBoundSlack = 4;
  const Shortcuts& shortcuts = truncation.shortcuts();
  const std::size_t slack = shortcuts.size_limits_growth ? kBoundSlack : 1;
  const std::size_t otherwise =
      shortcuts.cuts_between_stages ? slack * std::max(kFreeTerms, terms) : SIZE_MAX;
  const std::size_t most = std::max(truncation.max_terms().value_or(otherwise), terms);
  return std::min(most, SIZE_MAX / kMultiple) * kMultiple;
}

}  // namespace paulium::engine
