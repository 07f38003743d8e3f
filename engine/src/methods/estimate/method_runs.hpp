#pragma once

#include <deque>
#include <optional>

#include "methods/estimate/method.hpp"
#include "methods/propagation/circuit_runs.hpp"

namespace paulium::engine {

/// Collective. Whether the question has enough symmetry that merging is likely to save time.
bool merging_pays(const Question& question, const Method& method, const Options& options);

/// The runs of one method, with what they share. It refers to the question, and its methods are
/// collective.
class MethodRuns {
 public:
  /// The options are those of the method, at any level.
  MethodRuns(const Question& question, const Method& method, const Options& options);

  Answer run(const Options& options);

 private:
  Answer run_formula(const Options& options);
  Answer run_continuously(Options options) const;

  const Question& question_;
  Method method_;
  /// Of a product formula, and then of the coarser one.
  std::deque<Circuit> steps_;
  std::deque<CircuitRuns> runs_;
  std::optional<std::pair<double, double>> repeats_and_gain_;
};

}  // namespace paulium::engine
