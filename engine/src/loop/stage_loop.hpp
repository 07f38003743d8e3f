#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "files/checkpoint.hpp"
#include "loop/circuit_traits.hpp"
#include "loop/frozen_qubits.hpp"
#include "loop/magnification.hpp"
#include "loop/reach.hpp"
#include "loop/term_store.hpp"
#include "schedule/stage_cache.hpp"

namespace paulium::engine {

/// A stage as it runs. The task refers to the stage.
struct FittedStage : PlannedStage {
  StageTask task;
  /// About how many terms it makes.
  std::size_t expected_rows;
};

/// Throws BadArgument if the truncation would see them.
void check_hidden_qubits(bool are_used, const Options& options);

/// Takes the terms of a store through programs, stage by stage. All its methods that are not const
/// are collective.
class StageLoop {
 public:
  using Frozen = std::shared_ptr<const FrozenQubits>;

  /// With the terms, it decides all the stages that follow.
  struct Place {
    std::size_t position = 0;
    std::size_t gates_done = 0;
    std::size_t binned_for = 0;
    Support planned_for{};
    double tangent_scale = 1;
    std::size_t most_steps = SIZE_MAX;
  };

  /// For programs that are compiled from `circuit`. Unless it `guards_memory`, `max_memory` is left
  /// to the caller.
  StageLoop(Run& run, Truncation& truncation, CircuitTraits circuit, bool guards_memory = true);

  /// For programs that have merges. It refers to the orbits.
  void merge_by(Orbits* orbits) { orbits_ = orbits; }

  TermStore& terms() { return terms_; }
  const TermStore& terms() const { return terms_; }
  /// Takes this rank's share of the operator, and applies the rule to it. Rows have the operator's
  /// own numbers, unless others are given. If no other sum shares its terms, they are freed as they
  /// are read.
  void start(PauliSum op, std::optional<Numbers> numbers = {});
  /// The same for the distinct rows that `write` gives to the router's sinks.
  void start(Layout layout, Numbers numbers, const std::function<void()>& write);
  /// Takes rows that have met the rule, after this many gates.
  void go_on(RawSum sum, std::size_t gates_done);

  /// Gets ready to run a program on the terms. With `frozen`, it may skip some. It refers to
  /// `reach`, which is for a recording or for rows with tangents.
  void enter(std::shared_ptr<const Program> program, Frozen frozen = nullptr,
             const Reach* reach = nullptr) {
    enter_at(std::move(program), 0, std::move(frozen), reach);
  }
  /// The same from a position in it.
  void enter_at(std::shared_ptr<const Program> program, std::size_t position,
                Frozen frozen = nullptr, const Reach* reach = nullptr);
  /// Adds to the programs that will follow the one entered next. `max_error` saves for them.
  void expect_later(const Program& program, std::size_t repeats = 1);
  void forget_later_programs();
  bool finished() const { return next_.plan.begin == program_->size(); }
  /// Settles the stage that `run_stage` will run.
  const FittedStage& fit();
  void run_stage();
  /// Over all the programs entered.
  std::size_t gates_done() const { return gates_done_; }

  /// Before `fit`. It scales the rows' tangents, and the directions of the gates to come.
  void set_tangent_scale(double scale);
  double tangent_scale() const { return tangent_scale_; }

  /// Before `fit`.
  Place place() const {
    return {next_.plan.begin, gates_done_,    terms_.binned_for(),
            planned_for_,     tangent_scale_, most_steps_};
  }
  std::size_t bytes_of_stage() const { return next_.bytes(); }
  /// Goes on from a place in the present program, with the terms that it had there.
  void go_to(const Place& place, RawSum sum);

  /// Adds what a checkpoint needs to go on with the same stages.
  void describe(Snapshot& snapshot) const;
  void restore(RawSum sum, WordStream& stream,
               const std::function<Frozen(const Program&)>& frozen = {});
  /// The same without the program, for one that is made again.
  void describe_place(Snapshot& snapshot) const;
  void restore_in(std::shared_ptr<const Program> program, RawSum sum, WordStream& stream,
                  Frozen frozen = nullptr);

 private:
  bool differentiates() const { return has_tangent(terms_.shape().numbers); }
  StageSettings settings_for(std::size_t rows) const;
  void limit_steps(std::size_t begin);
  PlannedStage plan(std::size_t begin, std::size_t rows);
  void shorten(PlanLimits limits, bool for_balance);
  bool suits_threads();
  bool is_unbalanced();
  std::size_t fit_layer();
  std::size_t fit_stage();
  StageTask task_for(std::size_t expected_rows) const;
  bool run_on_device();
  void settle();

  Run& run_;
  Truncation& truncation_;
  TermStore terms_;
  /// Whether stages are split to suit the ranks and the threads.
  bool follows_machine_;
  std::size_t qubits_;
  StageCache stages_;

  std::shared_ptr<const Program> program_;
  Frozen frozen_;
  const Reach* reach_ = nullptr;
  Orbits* orbits_ = nullptr;
  /// The stage to come, and the support and the limit for which it was planned.
  PlannedStage next_;
  Support planned_for_;
  std::size_t most_steps_ = SIZE_MAX;
  TermSample sample_;
  std::optional<FittedStage> fitted_;
  std::size_t gates_done_ = 0;
  std::size_t later_gates_ = 0;
  double tangent_scale_ = 1;
  /// Only for a circuit with inverse noise.
  std::optional<Magnification> magnification_;
};

}  // namespace paulium::engine
