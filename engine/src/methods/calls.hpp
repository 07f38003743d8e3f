// What the library's calls have in common.
#pragma once

#include <chrono>
#include <initializer_list>
#include <span>

#include "paulium/engine/propagate.hpp"
#include "rules/dropped.hpp"

namespace paulium::engine {

/// The ranks on which a call's operands meet.
Comm common_comm(const Options& options, std::initializer_list<std::span<const PauliSum>> operands);

void append_errors(const Dropped& so_far, Outcomes& outcomes);

/// The width of the result. Throws std::invalid_argument if the operator does not fit the circuit.
Width fitted_width(const PauliSum& op, const Circuit& circuit);

void require_heisenberg(const Options& options, const char* call);

/// For a call whose result is linear in the coefficients. Throws std::invalid_argument.
void refuse_sampling(const Options& options, const char* call);

/// Several runs that make up one call: they share its time limit and its accounts.
class Sequence {
 public:
  explicit Sequence(Options options) : options_(std::move(options)) {}

  /// For the next run.
  Options options() const;
  /// Appends a run's error figures, and adds its accounts to the others'.
  void add(const Outcome& outcome, Outcomes& all) const;

 private:
  double seconds() const;

  Options options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace paulium::engine
