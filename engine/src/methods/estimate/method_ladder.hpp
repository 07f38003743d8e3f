#pragma once

#include <vector>

#include "methods/estimate/method.hpp"
#include "methods/propagation/uncertainty.hpp"

namespace paulium::engine {

/// What one method has found at falling levels, and what that says of its error and of the next
/// run's cost. It refers to the question.
class MethodLadder {
 public:
  MethodLadder(const Question& question, const Method& method, double first_level);

  const Method& method() const { return method_; }
  bool is_empty() const { return runs_.empty(); }
  bool has_run_once() const { return runs_.size() == 1; }
  /// A closed ladder takes no more runs.
  bool is_open = true;

  void add(double level, Answer answer);
  /// Of the last run.
  const Answer& answer() const { return runs_.back().answer; }
  const Options& options() const { return runs_.back().options; }
  /// For each of its numbers, from this method alone.
  const std::vector<UncertaintyParts>& parts() const { return parts_; }
  /// What is certain of one, but for the time step.
  double bound(std::size_t number) const;
  /// How far its interval lies from this number of another ladder, or 0.
  double gap_to(const MethodLadder& other, std::size_t number) const;
  /// Root mean squares, by which to compare ladders. The first is of the truncation error. It
  /// may pass the operator's range, and is infinite while nothing is known.
  double mean_guess() const { return mean_guess_; }
  double mean_step_error() const { return mean_step_error_; }
  /// Whether the runs are large enough to tell what the method can do.
  bool is_telling() const;

  /// That of the run so many before the last, or else of the first.
  double level_before(std::size_t runs) const;
  /// For a run with about this many times the terms of the last.
  double level_for(double growth) const;
  /// Of the last run, and of all.
  double work() const { return work_for(1); }
  double spent() const { return spent_; }
  /// The part of the last run's that grows.
  double work_of_terms() const;
  /// Predictions.
  double work_for(double growth) const;
  double bytes_for(double growth) const;

 private:
  struct Entry {
    double level;
    Options options;
    Answer answer;
  };
  std::vector<Rung> rungs_of(std::size_t time, std::size_t k) const;
  Complex in_units(Complex number, std::size_t k) const;
  void judge();
  void judge_time(std::size_t time);

  const Question& question_;
  Method method_;
  double first_level_;
  std::vector<Entry> runs_;
  std::vector<UncertaintyParts> parts_;
  double mean_guess_ = INFINITY;
  double mean_step_error_ = 0;
  double spent_ = 0;
};

}  // namespace paulium::engine
