#pragma once

#include <cstddef>
#include <optional>

#include "files/archive.hpp"
#include "propagation/settled.hpp"
#include "runtime/crew.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// The staged loop. Between stages the terms wait in bins, sorted by the cosets of the stage to
/// come. All its methods that are not const are collective.
class Propagator {
 public:
  /// With a `target`, terms that cannot contribute to its expectation value may be skipped.
  explicit Propagator(Crew& crew, const State* target = nullptr);

  /// Takes this rank's share of the operator, and drops what is under the threshold.
  void start(const PauliSum& op);
  /// Takes rows that are already cut and spread.
  void adopt(Layout layout, Terms terms);
  /// From now on the rows hold the numbers of a gradient. With `slopes`, the sweep is backward.
  void differentiate(Slopes* slopes);
  /// Gets ready to run a program on the terms.
  void enter(std::shared_ptr<const Program> program);
  bool finished() const { return stage_.plan.begin == program_->size(); }
  void run_stage();

  /// What a checkpoint needs to go on with the same stages.
  void describe(Notes& notes) const;
  SumView view() const { return {{kMaxQubits}, layout(), bins_.shape, bins_.blocks}; }
  void restore(StoredSum sum, Notes& notes);

  const Layout& layout() const { return stage_.layout; }
  std::size_t size() const { return census_.total; }
  /// Over all the programs entered.
  std::size_t gates_done() const { return gates_done_; }
  Terms take_terms() { return bins_.take_all(); }

 private:
  void plan_first_stage(std::shared_ptr<const Program> program, std::size_t expected_rows);
  void accept(Written written, bool enforce);
  void rebin(std::size_t expected_rows);
  void shorten(PlanLimits limits, bool for_balance);
  bool has_giant_coset() const;
  std::size_t fit_layer();
  std::size_t fit_stage();
  /// The most terms that a stage may be able to make.
  std::size_t growth_limit() const;

  Crew& crew_;
  Run& run_;
  const State* target_;
  std::shared_ptr<const Program> program_;
  std::optional<SettledQubits> settled_;

  /// The stage to come, and the support for which it was planned.
  Stage stage_;
  Support planned_for_;
  /// The terms that wait for it, and the number that their bins were made for.
  Bins bins_;
  Census census_;
  Support support_;
  std::size_t binned_for_ = 0;

  bool differentiates_ = false;
  Slopes* slopes_ = nullptr;
  std::size_t gates_done_ = 0;
};

}  // namespace paulium::engine
