#include "methods/solvers/continuous/string_floor.hpp"

#include <algorithm>
#include <cmath>

#include "passes/budget.hpp"

namespace paulium::engine {
namespace {

/// A subspace aims at this many strings for each of `max_terms`, and may have twice that.
constexpr double kStringsPerTerm = 2;
constexpr double kSpareStrings = 256;
constexpr double kShareOfBudget = 0.6;
/// A sixteenth of it is still a double.
constexpr double kLeastFloor = 0x1p-1060;

double strings_for_terms(const Options& options) {
  return options.max_terms
             ? kStringsPerTerm * static_cast<double>(*options.max_terms) + kSpareStrings
             : INFINITY;
}

}  // namespace

double StringFloor::now(Solver& solver) const {
  return std::max(
      {kShareOfThreshold * solver.run().options().threshold, for_count, for_loss, kLeastFloor});
}

StringFloor::Search::Search(StringFloor& floors, Solver& solver, double tolerance)
    : floors_(floors), solver_(solver) {
  if (floors.for_loss == 0) floors.for_loss = tolerance / 1000;
}

double StringFloor::Search::wanted_strings() const {
  return std::min(strings_for_terms(solver_.run().options()),
                  solver_.run().stats.memory_limited ? 0.7 * in_memory_ : INFINITY);
}

std::size_t StringFloor::Search::most_strings(const Links& links, const PauliSum& op) {
  Run& run = solver_.run();
  if (run.options().max_memory) {
    const double ranks = run.comm().size();
    const double columns = op.is_real() ? 3 : 5;
    // Its place in the set and in the columns, on each rank that has a neighbour of it. Then its
    // row of the matrix, and its rows in the sums.
    const double bytes =
        std::min(ranks, 1 + floors_.links) *
            (16.0 * static_cast<double>(links.layout().words()) + 20 + 8 * columns) +
        48 + 8 * floors_.links + 12.0 * static_cast<double>(links.layout().words() + 2);
    in_memory_ = std::max(
        kShareOfBudget * static_cast<double>(*run.options().max_memory) * ranks / bytes, 3.0);
  }
  return static_cast<std::size_t>(
      std::min({2 * strings_for_terms(run.options()), in_memory_, 1e18}));
}

void StringFloor::Search::rise(PauliSum& op) {
  if (in_memory_ < 2 * strings_for_terms(solver_.run().options())) {
    solver_.run().stats.memory_limited = true;
    const double share = in_memory_ / 3 / static_cast<double>(op.size());
    if (share < 1) op = solver_.keep_share(op, share);
  }
  too_low_ = floor();
  floors_.for_count = too_low_ * (factor_ = std::min(2 * factor_, 64.0));
}

bool StringFloor::Search::accepts(std::size_t strings) {
  const double fill = static_cast<double>(strings) / wanted_strings();
  if (too_low_ > 0 && floor() > 2.1 * too_low_ && fill < 0.5) {
    floors_.for_count = std::sqrt(floor() / too_low_) * too_low_;
    factor_ = 1;
    return false;
  }
  floors_.next_for_count = floor() * std::clamp(std::sqrt(fill * std::sqrt(fill)), 0.25, 2.0);
  return true;
}

bool StringFloor::accepts_loss(const TaylorSum& sum, const Subspace& space, Solver& solver,
                               double tolerance) {
  links = sum.links;
  if (now(solver) == for_loss && !space.met_rule()) {
    // The cut after the step gets the rest of `max_error`.
    const double allowance = solver.run().options().max_error
                                 ? error_allowance(solver.run(), solver.truncation()) / 2
                                 : 0;
    double excess = sum.lost.norm() / (tolerance / 4);
    if (allowance > 0) excess = std::min(excess, sum.lost.sum() / allowance);
    for_loss = std::min(for_loss * std::clamp(0.3 / excess, 1e-3, allowance > 0 ? 16.0 : 2.0),
                        std::max(tolerance, allowance));
    if (excess > 1) {
      for_count = std::min(for_count, for_loss);
      return false;
    }
  }
  for_count = next_for_count;
  return true;
}

}  // namespace paulium::engine
