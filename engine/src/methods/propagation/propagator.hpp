#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "files/checkpoint.hpp"
#include "methods/propagation/circuit_traits.hpp"
#include "methods/propagation/frozen_qubits.hpp"
#include "methods/propagation/magnification.hpp"
#include "passes/stage_runner.hpp"
#include "runtime/census.hpp"

namespace paulium::engine {

/// The staged loop. Between stages the terms wait in bins, sorted by the cosets of the stage to
/// come. All its methods that are not const are collective.
class Propagator {
 public:
  using Frozen = std::shared_ptr<const FrozenQubits>;

  /// For programs that are compiled from `circuit`. Unless it `guards_memory`, `max_memory` is left
  /// to the caller.
  Propagator(Run& run, Truncation& truncation, CircuitTraits circuit, bool guards_memory = true);

  /// In place of the SIMD kernels. It refers to the runner.
  void run_stages_by(StageRunner& runner) { runner_ = &runner; }
  /// Takes this rank's share of the operator, and applies the rule to it. Rows have the operator's
  /// own numbers, unless others are given.
  void start(const PauliSum& op, std::optional<Numbers> numbers = {});
  /// The same for the distinct rows that `write` gives to the router's sinks.
  void start(Layout layout, Numbers numbers, const std::function<void()>& write);
  /// Takes rows that are already cut and spread.
  void adopt(RawSum sum);
  /// For rows of a backward sweep. See `Stage::derivative_grid` and `StageTask::derivatives`.
  void sum_derivatives(double grid, std::vector<Word>& sums);
  /// Gets ready to run a program on the terms. With `frozen`, it may skip some.
  void enter(std::shared_ptr<const Program> program, Frozen frozen = nullptr);
  /// Adds to the programs that will follow the one entered next. `max_error` saves for them.
  void expect_later(const Program& program, std::size_t repeats = 1);
  void forget_later_programs();
  bool finished() const { return stage_.plan.begin == program_->size(); }
  void run_stage();

  /// Adds what a checkpoint needs to go on with the same stages.
  void describe(Snapshot& snapshot) const;
  void restore(RawSum sum, Record& record,
               const std::function<Frozen(const Program&)>& frozen = {});

  std::size_t size() const { return sizes_.total; }
  /// Over all the programs entered.
  std::size_t gates_done() const { return gates_done_; }
  RawSum take() { return {stage_.layout, bins_.take_all()}; }
  /// For other passes within the same limits.
  Router& router() { return router_; }

 private:
  Stage make_stage(std::size_t begin, const Support& support, PlanLimits limits) const;
  PlanLimits usual_limits() const;
  void plan_first_stage(std::size_t expected_rows);
  Census census_of(const Written& written);
  void accept(Written written, std::optional<Census> census = {});
  void accept_within_limits(Written written);
  void apply_user_rule(Written& written);
  void rebin(std::size_t expected_rows);
  void shorten(PlanLimits limits, bool for_balance);
  bool has_giant_coset() const;
  bool has_overfull_bin() const;
  std::size_t fit_layer();
  std::size_t fit_stage();
  /// The most terms that a stage may be able to make.
  std::size_t growth_limit() const;
  void allow_shortcuts();

  Run& run_;
  Truncation& truncation_;
  std::size_t qubits_;
  /// Null without `max_memory`, or with `spill`.
  std::unique_ptr<MemoryGuard> guard_;
  Router router_;
  std::unique_ptr<StageRunner> kernels_;
  StageRunner* runner_ = kernels_.get();
  std::shared_ptr<const Program> program_;
  /// Only for a circuit with inverse noise.
  std::optional<Magnification> magnification_;
  Frozen frozen_;

  /// The stage to come, and the support for which it was planned.
  Stage stage_;
  Support planned_for_;
  /// The terms that wait for it, and the number that their bins were made for.
  Bins bins_;
  BinSizes sizes_;
  Support support_;
  std::size_t binned_for_ = 0;

  double derivative_grid_ = 0;
  std::vector<Word>* derivatives_ = nullptr;
  std::size_t gates_done_ = 0;
  std::size_t later_gates_ = 0;
};

}  // namespace paulium::engine
