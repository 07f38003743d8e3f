#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "files/checkpoint.hpp"
#include "loop/circuit_traits.hpp"
#include "loop/frozen_qubits.hpp"
#include "loop/magnification.hpp"
#include "loop/term_store.hpp"
#include "schedule/stage_cache.hpp"

namespace paulium::engine {

/// Takes the terms of a store through programs, stage by stage. All its methods that are not const
/// are collective.
class Propagator {
 public:
  using Frozen = std::shared_ptr<const FrozenQubits>;

  /// For programs that are compiled from `circuit`. Unless it `guards_memory`, `max_memory` is left
  /// to the caller.
  Propagator(Run& run, Truncation& truncation, CircuitTraits circuit, bool guards_memory = true);

  TermStore& terms() { return terms_; }
  /// Takes this rank's share of the operator, and applies the rule to it. Rows have the operator's
  /// own numbers, unless others are given.
  void start(const PauliSum& op, std::optional<Numbers> numbers = {});
  /// The same for the distinct rows that `write` gives to the router's sinks.
  void start(Layout layout, Numbers numbers, const std::function<void()>& write);
  /// For rows of a backward sweep. See `StageTask::derivative_grid` and `StagePass::derivatives`.
  void sum_derivatives(double grid, std::vector<Word>& sums);

  /// Gets ready to run a program on the terms. With `frozen`, it may skip some.
  void enter(std::shared_ptr<const Program> program, Frozen frozen = nullptr);
  /// Adds to the programs that will follow the one entered next. `max_error` saves for them.
  void expect_later(const Program& program, std::size_t repeats = 1);
  void forget_later_programs();
  bool finished() const { return next_.plan.begin == program_->size(); }
  void run_stage();
  /// Over all the programs entered.
  std::size_t gates_done() const { return gates_done_; }

  /// Adds what a checkpoint needs to go on with the same stages.
  void describe(Snapshot& snapshot) const;
  void restore(RawSum sum, WordStream& stream,
               const std::function<Frozen(const Program&)>& frozen = {});

 private:
  StageSettings settings_for(std::size_t rows) const;
  PlannedStage plan(std::size_t begin, std::size_t rows);
  void shorten(PlanLimits limits, bool for_balance);
  bool is_unbalanced() const;
  std::size_t fit_layer();
  std::size_t fit_stage();
  StageTask task_for(std::size_t expected_rows) const;
  void settle();

  Run& run_;
  Truncation& truncation_;
  TermStore terms_;
  StageCache stages_;

  std::shared_ptr<const Program> program_;
  Frozen frozen_;
  /// The stage to come, and the support for which it was planned.
  PlannedStage next_;
  Support planned_for_;
  std::size_t gates_done_ = 0;
  std::size_t later_gates_ = 0;
  /// Only for a circuit with inverse noise.
  std::optional<Magnification> magnification_;
  double derivative_grid_ = 0;
  std::vector<Word>* derivatives_ = nullptr;
};

}  // namespace paulium::engine
