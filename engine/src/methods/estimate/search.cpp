#include "methods/estimate/search.hpp"

#include <algorithm>
#include <cmath>

#include "methods/calls.hpp"
#include "methods/estimate/time_grid.hpp"
#include "methods/estimate/verdict.hpp"
#include "paulium/algebra/transfer.hpp"

namespace paulium::engine {
namespace {

/// The first run keeps about the square of this many terms.
constexpr double kFirstDivisor = 16;
/// Each run has about this many times the terms of the one before, and never less than the least.
constexpr double kGrowth = 2.5;
constexpr double kLeastGrowth = 1.3;
/// A method's error is expected to fall as this power of its work. It is on the slow side, so the
/// lead does not change for nothing.
constexpr double kFall = 0.3;
/// Beside the leader's work: the most that a known rival gets, and the least for the other basis,
/// whose errors are a check on the leader's.
constexpr double kRivalShare = 0.4;
constexpr double kCheckShare = 0.25;
/// This far from the tolerance, the clock may size the last run, since that will not settle.
constexpr double kOutOfReach = 4;
/// Predictions are rough, so a run is sized to this share of the room.
constexpr double kMargin = 0.9;

/// Runs whose work is mostly fixed are worth fewer, longer strides.
double usual_growth(const MethodLadder& ladder) {
  return ladder.work_for(0) > kGrowth * ladder.work_of_terms() ? 2 * kGrowth : kGrowth;
}

}  // namespace

Search::Search(const Question& question, const std::vector<Method>& methods,
               std::optional<double> tolerance)
    : question_(question), tolerance_(tolerance) {
  for (const Method& method : methods)
    ladders_.emplace_back(question, method,
                          method.drops_nothing ? 0 : question.sizes.norm / kFirstDivisor);
  give_verdict(question_, ladders_, estimate_);
}

bool Search::is_done() const {
  const double rounding =
      kCliffordTolerance * question_.sizes.sum * std::ranges::max(question_.scales);
  return estimate_.settled || (!estimate_.runs.empty() && estimate_.uncertainty <= 2 * rounding);
}

/// Its mean uncertainty after as much work as all the runs so far have taken.
double Search::promise(const MethodLadder& ladder) const {
  return ladder.mean_guess() * std::pow((1 + ladder.work_of_terms()) / work_, kFall) +
         ladder.mean_step_error();
}

std::size_t Search::leader() const {
  const auto rank = [&](const MethodLadder& ladder) {
    return std::pair(!ladder.is_open, ladder.is_empty() ? INFINITY : promise(ladder));
  };
  return std::ranges::min_element(ladders_, {}, rank) - ladders_.begin();
}

/// The one whose next run leaves it furthest under its share of the work.
std::size_t Search::neediest() const {
  if (estimate_.runs.empty()) return 0;
  const MethodLadder& first = ladders_[leader()];
  const auto claim = [&](const MethodLadder& ladder) {
    double share = &ladder == &first ? 1 : ladder.method().share;
    if (&ladder != &first && ladder.is_telling() && std::isfinite(ladder.mean_guess())) {
      share = std::min(share, kRivalShare) * std::pow(promise(first) / promise(ladder), 1.5);
      if (ladder.method().basis != first.method().basis && ladder.method().share == 1)
        share = std::max(share, kCheckShare);
    }
    if (contradicts(ladder, *best_of(ladders_))) share = 1;
    return std::pair(!ladder.is_open,
                     (ladder.spent() + ladder.work_for(usual_growth(ladder))) / share);
  };
  return std::ranges::min_element(ladders_, {}, claim) - ladders_.begin();
}

double Search::seconds_for(const MethodLadder& ladder, double growth) const {
  // A first run also compiles its circuit, which may have been nearly all of its time.
  if (estimate_.runs.empty() || ladder.has_run_once()) return 0;
  return ladder.work_for(growth) *
         (ladder.is_empty() ? seconds_ / work_ : ladder.answer().seconds / ladder.work());
}

/// Time and memory are both linear in it.
double Search::growth_within(const MethodLadder& ladder, Room room) const {
  const auto solve = [](double at_1, double at_2, double limit) -> double {
    if (at_1 > limit) return 0;
    return at_2 > at_1 ? 1 + (limit - at_1) / (at_2 - at_1) : INFINITY;
  };
  return std::min(solve(seconds_for(ladder, 1), seconds_for(ladder, 2), room.seconds),
                  solve(ladder.bytes_for(1), ladder.bytes_for(2), room.bytes));
}

std::optional<Move> Search::next(Room room) {
  const auto move = [&](std::size_t k, double growth) {
    return Move{k, ladders_[k].level_for(growth), seconds_for(ladders_[k], growth)};
  };
  if (estimate_.runs.empty()) return ladders_[0].is_open ? std::optional(move(0, 1)) : std::nullopt;
  while (room.seconds > 0 && !is_done() && ladders_[leader()].is_open) {
    const MethodLadder& first = ladders_[leader()];
    const bool is_far = !tolerance_ || estimate_.uncertainty > kOutOfReach * *tolerance_;
    // With no time for two more runs of the leader, one takes all that is left.
    const double most = growth_within(first, {kMargin * room.seconds, INFINITY});
    const bool is_last = is_far && most < kGrowth * (1 + kLeastGrowth);
    const std::size_t chosen = is_last ? leader() : neediest();
    const double wanted = is_last ? most : usual_growth(ladders_[chosen]);
    MethodLadder& ladder = ladders_[chosen];
    const double in_memory = growth_within(ladder, {INFINITY, kMargin * room.bytes});
    if (in_memory < kLeastGrowth) {
      ladder.is_open = false;
      lacks_memory = true;
      continue;
    }
    const double growth = std::min(wanted, in_memory);
    if (growth >= kLeastGrowth && (is_last || seconds_for(ladder, growth) <= room.seconds))
      return move(chosen, growth);
    if (!is_far || chosen == leader()) break;
    ladder.is_open = false;
  }
  return std::nullopt;
}

void Search::add(const Move& move, Answer answer) {
  MethodLadder& ladder = ladders_[move.ladder];
  EstimateRun run{.integration = ladder.method().integration,
                  .terms = answer.stats.peak_terms,
                  .seconds = answer.seconds};
  for (std::size_t time = 0; question_.recording.state && time < question_.num_times(); ++time)
    run.values.push_back(answer.numbers[time * question_.num_numbers()]);
  ladder.add(move.level, std::move(answer));
  run.options = ladder.options();
  work_ += ladder.work();
  seconds_ += run.seconds;
  last_runs_.resize(ladders_.size());
  last_runs_[move.ladder] = estimate_.runs.size();
  estimate_.runs.push_back(std::move(run));

  give_verdict(question_, ladders_, estimate_);
  for (std::size_t k = 0; k < ladders_.size(); ++k) {
    if (&ladders_[k] == best_of(ladders_)) estimate_.best = estimate_.runs[last_runs_[k]];
  }
  estimate_.settled = tolerance_ && estimate_.uncertainty <= *tolerance_;
  const bool is_exact = std::ranges::max(ladder.answer().error_bound) == 0;
  if (is_exact || move.level == 0) ladder.is_open = false;
  is_refined_.resize(ladders_.size());
  const double truncation = ladder.mean_guess();
  if (truncation >= ladder.mean_step_error()) return;
  if (!is_refined_[move.ladder]) refine_step(ladder);
  is_refined_[move.ladder] = true;
  if (4 * truncation < ladder.mean_step_error()) ladder.is_open = false;
}

/// Once the time step makes most of a ladder's error, a ladder with a finer one joins the search.
void Search::refine_step(MethodLadder& ladder) {
  Method method = ladder.method();
  if (method.is_continuous()) return;
  method.integration =
      finer(method.integration.value(), first_integration(*question_.hamiltonian, question_.times));
  if (method.integration->steps <= kMostSteps)
    ladders_.emplace_back(question_, method, ladder.level_before(5));
}

}  // namespace paulium::engine
