#include "methods/estimate/method_ladder.hpp"

#include <algorithm>
#include <cmath>
#include "methods/rounding.hpp"

namespace paulium::engine {
namespace {

/// So few terms cost little to pass, and their values rest on plateaus.
constexpr std::size_t kLeastTerms = 1000;

/// Earlier runs are so far off that they say nothing of the last.
constexpr std::size_t kMostRuns = 8;

}  // namespace

MethodLadder::MethodLadder(const Question& question, const Method& method, double first_level)
    : question_(question), method_(method), first_level_(to_two_digits(first_level)) {}

void MethodLadder::add(double level, Answer answer) {
  Options options = method_.options(question_, level, answer.stats.symmetry_order > 1);
  runs_.push_back({level, std::move(options), std::move(answer)});
  if (runs_.size() > kMostRuns) runs_.erase(runs_.begin());
  spent_ += work();
  judge();
}

void MethodLadder::judge() {
  parts_.clear();
  mean_guess_ = mean_step_error_ = 0;
  for (std::size_t time = 0; time < question_.num_times(); ++time) judge_time(time);
  mean_guess_ /= std::sqrt(static_cast<double>(parts_.size()));
  mean_step_error_ /= std::sqrt(static_cast<double>(parts_.size()));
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

/// In units of the number's scale.
std::vector<Rung> MethodLadder::rungs_of(std::size_t time, std::size_t k) const {
  std::vector<Rung> rungs;
  for (const Entry& run : runs_) {
    const double bound = steady(run.answer.error_bound[time]);
    const double norm = steady(run.answer.discarded_norm[time]);
    const Complex value = in_units(run.answer.numbers[time * question_.num_numbers() + k], k);
    rungs.push_back({cut_of(run.options, bound, norm), value, bound, norm});
  }
  return rungs;
}

Complex MethodLadder::in_units(Complex number, std::size_t k) const {
  return question_.scales[k] > 0 ? number / question_.scales[k] : 0;
}

void MethodLadder::judge_time(std::size_t time) {
  const Answer& last = answer();
  const auto evidence_of = [&](std::size_t k) {
    return Evidence{question_.sizes, in_units(question_.identities[k], k),
                    method_.basis,   last.stats.symmetry_order,
                    last.repeats,    last.gain};
  };
  std::vector<std::vector<Rung>> rungs;
  std::vector<UncertaintyParts> guesses;
  std::vector<double> signals;
  bool has_signal = false;
  for (std::size_t k = 0; k < question_.num_numbers(); ++k) {
    rungs.push_back(rungs_of(time, k));
    guesses.push_back(is_telling() ? guess_error(rungs[k], evidence_of(k))
                                   : UncertaintyParts{.unseen = INFINITY});
    signals.push_back(std::abs(rungs[k].back().value - evidence_of(k).identity));
    has_signal |= signals[k] > guesses[k].total();
  }
  for (std::size_t k = 0; k < question_.num_numbers(); ++k) {
    // A circuit can undo itself, and so bring back all that was lost. Under repeated steps long
    // strings seldom return: they may matter to a state as much as the rest, and not to an overlap.
    // But where the rest gives nothing, that may be a collapse before a revival.
    double at_stake = INFINITY;
    if (question_.is_periodic && has_signal)
      at_stake = k < question_.first_overlap() ? signals[k] : 0;
    guesses[k].unseen += lost_error(rungs[k], evidence_of(k), at_stake);
    const Rung& rung = rungs[k].back();
    const UncertaintyParts bounded = within_bounds(guesses[k], rung, evidence_of(k));
    const double scale = question_.scales[k];
    const double step_error = last.step_errors.empty() ? 0 : last.step_errors[parts_.size()];
    parts_.push_back({.drift = scale * bounded.drift,
                      .unseen = scale * bounded.unseen,
                      .time_step = step_error});
    // A bound that passes the range says nothing.
    double guess = guesses[k].total();
    if (rung.error_bound < last.gain * question_.sizes.sum)
      guess = std::min(guess, rung.error_bound);
    if (scale > 0) mean_guess_ = std::hypot(mean_guess_, scale * guess);
    mean_step_error_ = std::hypot(mean_step_error_, step_error);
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
  // The terms may leave a plateau at any level.
  constexpr double kLongestStride = 12;
  const double stride = std::min(std::pow(growth, 1 / std::min(power, kMostPower)), kLongestStride);
  const double level = to_two_digits(last.level / stride);
  return level < 1e-20 * question_.sizes.largest ? 0 : level;
}

double MethodLadder::work_for(double growth) const {
  return method_.fixed_work(question_) + growth * work_of_terms();
}

double MethodLadder::work_of_terms() const {
  return runs_.empty() ? 0 : method_.work_of_terms(answer().stats);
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
