// The size of the smallest row that must stay is found digit by digit, from histograms of costs.
// Costs are whole numbers, rounded up, so their sums do not depend on the threads or the ranks.
#include "passes/budget.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

constexpr unsigned kCostDigitBits = 9;
constexpr std::size_t kCostDigits = std::size_t{1} << kCostDigitBits;
/// An allowance is under 2^53 units, so a cost that has reached this is too much.
constexpr Word kTooCostly = Word{1} << 53;

struct SizedCost {
  Word size;
  Word cost;
};

class Costs {
 public:
  void add(std::size_t digit, Word cost, Word rows = 1) {
    costs_[digit] = std::min(costs_[digit] + cost, kTooCostly);
    rows_[digit] += rows;
  }
  void add(const Costs& other) {
    for (std::size_t k = 0; k < kCostDigits; ++k) add(k, other.costs_[k], other.rows_[k]);
  }

  /// Collective. In halves, which cannot overflow.
  void add_other_ranks(const Comm& comm) {
    std::vector<Word> parts = rows_;
    for (const Word cost : costs_) parts.insert(parts.end(), {cost >> 32, cost & kLowHalf});
    transport::all_reduce(comm, parts, transport::Reduction::sum);
    for (std::size_t k = 0; k < kCostDigits; ++k) {
      const Word* const halves = &parts[kCostDigits + 2 * k];
      rows_[k] = parts[k];
      costs_[k] = (std::min(halves[0], kTooCostly >> 32) << 32) + halves[1];
    }
  }

  Word cost(std::size_t digit) const { return costs_[digit]; }
  Word rows(std::size_t digit) const { return rows_[digit]; }

 private:
  std::vector<Word> costs_ = std::vector<Word>(kCostDigits);
  std::vector<Word> rows_ = std::vector<Word>(kCostDigits);
};

/// The rows under `size` can go, and leave `left` of the allowance.
struct CostSearch {
  /// Collective. Fixes the next digit of the size.
  void narrow(const Comm& comm, Costs costs) {
    costs.add_other_ranks(comm);
    std::size_t digit = 0;
    for (; digit + 1 < kCostDigits && costs.cost(digit) <= left; ++digit) {
      left -= costs.cost(digit);
      affordable += costs.rows(digit);
    }
    size |= Word{digit} << shift;
    in_doubt = costs.rows(digit);
    known = ~Word{0} << shift;
    shift -= kCostDigitBits;
  }

  /// One row in doubt is one that costs too much.
  bool done() const { return known == ~Word{0} || in_doubt <= 1; }
  bool matches(Word other) const { return ((other ^ size) & known) == 0; }
  std::size_t digit_of(Word other) const { return other >> shift & (kCostDigits - 1); }

  Word left = 0;
  Word size = 0;
  Word known = 0;
  unsigned shift = 63 - kCostDigitBits;
  std::size_t affordable = 0;
  std::size_t in_doubt = SIZE_MAX;
};

}  // namespace

void check_budget(Run& run, double error_bound) {
  run.stats.over_budget = error_bound > run.options().max_error.value_or(INFINITY);
}

double error_allowance(Run& run, const Truncation& truncation) {
  const double budget = run.options().max_error.value_or(0) / truncation.gain_to_come;
  const double sum = dropped_on_all_ranks(run, truncation).sum();
  check_budget(run, sum);
  if (budget == 0) return 0;
  // The last bits of the sum depend on the threads. Rounding it up, to a grid that no ordinary
  // number lies on, hides them.
  const double grid = budget * std::numbers::inv_pi * 0x1p-20;
  const double spent = std::ceil(sum / grid) * grid;
  return std::max(0.0, budget * std::min(truncation.share_done, 1.0) - spent);
}

WithinBudget::WithinBudget(Run& run, const Layout& layout, RowShape shape,
                           std::span<const RowSpan> rows, double allowance, const Orbits* orbits) {
  if (!(allowance >= 0x1p-960)) return;
  const double per_size = std::ldexp(1.0, 52 - std::ilogb(allowance));
  const auto cost_of = [&](double size) {
    const double units = std::min(static_cast<double>(kTooCostly), size * per_size);
    const auto whole = static_cast<std::int64_t>(units);
    return static_cast<Word>(whole) + (static_cast<double>(whole) < units ? 1 : 0);
  };
  CostSearch search{.left = cost_of(allowance)};
  const auto for_each_match = [&](auto visit) {
    run.for_each_block(rows, [&](std::size_t worker, RowSpan span) {
      for_each_row(span, shape, [&](const Word* row) {
        const double size = size_of(row, shape);
        if (!search.matches(as_word(size))) return;
        visit(worker,
              SizedCost{
                  as_word(size),
                  cost_of(orbits != nullptr ? size * orbits->orbit_size(row, shape.words) : size)});
      });
    });
  };

  // Two digits, read from the rows themselves, leave few that are still in doubt.
  for (int pass = 0; pass < 2 && !search.done(); ++pass) {
    PerWorker<Costs> parts(run);
    for_each_match([&](std::size_t worker, SizedCost row) {
      parts[worker].add(search.digit_of(row.size), row.cost);
    });
    Costs costs;
    parts.for_each([&](const Costs& part) { costs.add(part); });
    search.narrow(run.comm(), std::move(costs));
  }
  PerWorker<std::vector<SizedCost>> doubtful(run);
  if (!search.done())
    for_each_match([&](std::size_t worker, SizedCost row) { doubtful[worker].push_back(row); });
  while (!search.done()) {
    Costs costs;
    doubtful.for_each([&](const std::vector<SizedCost>& part) {
      for (const SizedCost row : part) {
        if (search.matches(row.size)) costs.add(search.digit_of(row.size), row.cost);
      }
    });
    search.narrow(run.comm(), std::move(costs));
  }

  const double least = search.in_doubt == 0 ? INFINITY : as_double(search.size);
  drops_any_ = search.affordable > 0;
  // Tangents meet the same threshold, so it must be small even where the next size is not.
  rule_ = Rule(has_tangent(shape.numbers) ? std::min(least, allowance) : least);
  if (search.in_doubt <= 1 || orbits != nullptr || has_tangent(shape.numbers)) return;
  const std::size_t tied = search.left / cost_of(least);
  if (tied == 0) return;
  drops_any_ = true;
  const std::size_t total =
      transport::reduced(run.comm(), count_rows(rows), transport::Reduction::sum);
  largest_.emplace(run, layout, shape, rows, total - search.affordable - tied);
}

}  // namespace paulium::engine
