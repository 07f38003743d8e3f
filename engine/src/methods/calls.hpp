// What the library's calls have in common.
#pragma once

#include <chrono>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include "paulium/engine/option_table.hpp"
#include "paulium/engine/propagate.hpp"
#include "paulium/engine/threads.hpp"
#include "rules/dropped.hpp"

namespace paulium::engine {

/// The ranks on which a call's operands meet.
Comm common_comm(const Options& options, std::initializer_list<std::span<const PauliSum>> operands);

void append_errors(const Dropped& so_far, Outcomes& outcomes);

/// The width of the result. Throws std::invalid_argument if the operator does not fit the circuit.
Width fitted_width(Width width, const Circuit& circuit);
inline Width fitted_width(const PauliSum& op, const Circuit& circuit) {
  return fitted_width(op.width(), circuit);
}

/// For a call that binds a circuit's parameters. Throws OutOfMemory.
void require_room_for_copy(const Circuit& circuit, const Options& options);

/// No call takes more steps, of a circuit or of a solver. So many would take hours on one term.
inline constexpr std::size_t kMostSteps = 100'000'000;
/// Throws BadArgument for more, and OutOfMemory if their results, of this size each, cannot fit.
void check_steps(std::string_view name, std::size_t steps, std::size_t bytes_each);

/// The accounts of two runs, one after the other.
Stats joined(const Stats& before, Stats stats);

/// Several runs that make up one call: they share its time limit and its accounts.
class Sequence {
 public:
  explicit Sequence(Options options) : options_(std::move(options)) {}

  /// For the next run.
  Options options() const;
  /// The results of `run(k, options)` for each k below `count`. They run `side_by_side`.
  template <class RunOne>
  auto run_each(std::size_t count, const Comm& comm, RunOne run) const {
    std::vector<std::invoke_result_t<RunOne, std::size_t, Options>> results(count);
    Options shared = options_;
    shared.comm = comm;
    side_by_side(
        count, [&](std::size_t k) { results[k] = run(k, options()); }, shared);
    return results;
  }
  /// Appends a run's error figures, and adds its accounts to the others'.
  void add(const Outcome& outcome, Outcomes& all) const;
  double seconds() const;

 private:
  Options options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace paulium::engine
