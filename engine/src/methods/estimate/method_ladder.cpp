#include "methods/estimate/method_ladder.hpp"

#include <algorithm>
#include <cmath>

namespace paulium::engine {
namespace {

/// So few terms cost little to pass, and their values rest on plateaus.
constexpr std::size_t kLeastTerms = 1000;

/// Error figures are sums whose rounding follows the threads. No choice may see that.
double steady(double figure) {
  constexpr int kBits = 16;
  int exponent = 0;
  const double digits = std::round(std::ldexp(std::frexp(figure, &exponent), kBits));
  return figure == 0 ? 0 : std::ldexp(digits + 1, exponent - kBits);
}

/// Such a level is easy to read, and does not follow the rounding of a maths library.
double to_two_digits(double level) {
  if (level < 1e-290) return 0;
  const double power = std::floor(std::log10(level)) - 1;
  const double unit = std::pow(10.0, std::abs(power));
  return power < 0 ? std::round(level * unit) / unit : std::round(level / unit) * unit;
}

}  // namespace

MethodLadder::MethodLadder(const Question& question, const Method& method, double first_level)
    : question_(question), method_(method), first_level_(to_two_digits(first_level)) {}

void MethodLadder::add(double level, Answer answer) {
  Options options = method_.options(question_, level, answer.stats.symmetry_order > 1);
  runs_.push_back({level, std::move(options), std::move(answer)});
  spent_ += work();
  judge();
}

void MethodLadder::judge() {
  parts_.clear();
  mean_guess_ = mean_step_error_ = 0;
  for (std::size_t time = 0; time < question_.num_times(); ++time) judge_time(time);
  mean_guess_ /= static_cast<double>(parts_.size());
  mean_step_error_ /= static_cast<double>(parts_.size());
}

double MethodLadder::bound(std::size_t number) const {
  const std::size_t count = question_.num_numbers();
  return question_.scales[number % count] * steady(answer().error_bound[number / count]) +
         parts_[number].time_step;
}

double MethodLadder::gap_to(const MethodLadder& other, std::size_t number) const {
  const double distance = std::abs(answer().numbers[number] - other.answer().numbers[number]);
  return std::max(0.0, distance - parts_[number].total());
}

bool MethodLadder::is_telling() const {
  return !runs_.empty() && answer().stats.peak_terms >= kLeastTerms &&
         answer().stats.suggested_threshold == 0;
}

void MethodLadder::judge_time(std::size_t time) {
  const std::size_t first = time * question_.num_numbers();
  const auto numbers_of = [&](const Entry& run) {
    return std::span(run.answer.numbers).subspan(first, question_.num_numbers());
  };
  std::vector<Rung> rungs;
  for (const Entry& run : runs_) {
    const double bound = steady(run.answer.error_bound[time]);
    const double norm = steady(run.answer.discarded_norm[time]);
    rungs.push_back({cut_of(run.options, bound, norm), {}, bound, norm});
  }
  const Answer& last = answer();
  const bool has_moved =
      runs_.size() > 2 &&
      !std::ranges::equal(numbers_of(runs_[runs_.size() - 3]), numbers_of(runs_.back()));
  // One that passes the range says nothing.
  const double bound = rungs.back().error_bound < last.gain * question_.sizes.sum
                           ? rungs.back().error_bound
                           : INFINITY;

  for (std::size_t k = 0; k < question_.num_numbers(); ++k) {
    const double scale = question_.scales[k];
    for (std::size_t r = 0; r < runs_.size(); ++r)
      rungs[r].value = scale > 0 ? numbers_of(runs_[r])[k] / scale : 0;
    Evidence evidence{question_.sizes, scale > 0 ? question_.identities[k] / scale : 0,
                      method_.basis,   last.stats.symmetry_order,
                      last.repeats,    last.gain};
    // A circuit can undo itself, and so bring back all that was dropped. Under repeated steps long
    // strings seldom return: they may matter to a state as much as the rest, and not to an overlap.
    if (question_.is_periodic && has_moved) {
      evidence.at_stake =
          k < question_.first_overlap() ? std::abs(rungs.back().value - evidence.identity) : 0;
    }
    const UncertaintyParts guess =
        is_telling() ? guess_error(rungs, evidence) : UncertaintyParts{.unseen = INFINITY};
    const UncertaintyParts bounded = within_bounds(guess, rungs.back(), evidence);
    const UncertaintyParts& parts = parts_.emplace_back(
        UncertaintyParts{.drift = scale * bounded.drift,
                         .unseen = scale * bounded.unseen,
                         .time_step = last.step_errors.empty() ? 0 : last.step_errors[first + k]});
    if (scale > 0) mean_guess_ += scale * std::min(bound, guess.total());
    mean_step_error_ += parts.time_step;
  }
}

double MethodLadder::level_before(std::size_t runs) const {
  return runs_[runs_.size() - 1 - std::min(runs, runs_.size() - 1)].level;
}

double MethodLadder::level_for(double growth) const {
  // The terms grow as a power of 1 / level. The norm allows 2, and a plateau shows none.
  constexpr double kLeastPower = 0.6;
  constexpr double kMostPower = 2.2;
  if (runs_.empty()) return first_level_;
  const Entry& last = runs_.back();
  const auto terms = [&](const Entry& run) { return 1 + method_.work_of_terms(run.answer.stats); };
  double power = method_.counts_terms ? 2 : kLeastPower;
  for (std::size_t k = std::max<std::size_t>(runs_.size(), 3) - 3; k + 1 < runs_.size(); ++k) {
    power = std::max(
        power, std::log(terms(last) / terms(runs_[k])) / std::log(runs_[k].level / last.level));
  }
  const double level =
      to_two_digits(last.level / std::pow(growth, 1 / std::min(power, kMostPower)));
  return level < 1e-20 * question_.sizes.largest ? 0 : level;
}

double MethodLadder::work_for(double growth) const {
  return method_.fixed_work(question_) +
         (runs_.empty() ? 0 : growth * method_.work_of_terms(answer().stats));
}

double MethodLadder::bytes_for(double growth) const {
  if (runs_.empty()) return 0;
  const auto bytes = static_cast<double>(answer().bytes);
  // Most of a small run's memory does not grow with its terms.
  const double of_terms = method_.most_bytes_of_term(question_) *
                          static_cast<double>(answer().stats.peak_terms) / question_.comm.size();
  return bytes + (growth - 1) * std::min(bytes, of_terms);
}

}  // namespace paulium::engine
