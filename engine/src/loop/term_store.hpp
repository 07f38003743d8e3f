#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>

#include "device/device_store.hpp"
#include "files/archive.hpp"
#include "loop/centered_stages.hpp"
#include "loop/growth.hpp"
#include "passes/cuts.hpp"
#include "passes/stage_runner.hpp"
#include "runtime/census.hpp"

namespace paulium::engine {

struct TangentCounts {
  /// Of rows whose coefficients pass the threshold.
  std::size_t values = 0;
  /// Entry k counts those of the others whose tangents would pass it after k halvings.
  std::array<std::size_t, 9> others{};
};

/// Owns the terms of a propagation, which wait for the stage to come: in bins by its cosets, or on
/// a device. Until they are taken out, all that leaves it is counts over all ranks. Its methods
/// that are not const are collective.
class TermStore {
 public:
  /// A user's rule sees this many qubits. Unless it `guards_memory`, `max_memory` is left to the
  /// caller.
  TermStore(Run& run, Truncation& truncation, std::size_t qubits, bool guards_memory);

  /// In place of the SIMD kernels. It refers to the runner.
  void run_stages_by(StageRunner& runner) { runner_ = &runner; }
  bool runs_simd_kernels() const { return runner_ == kernels_.get(); }
  /// For other passes within the same limits.
  Router& router() { return router_; }

  /// Takes the distinct rows that `write` gives to the router's sinks, and applies the rule.
  void fill(Layout layout, Numbers numbers, const std::function<void()>& write);
  /// Takes rows that are already cut and spread.
  void adopt(RawSum sum);
  RawSum take();
  /// The terms must then be taken, or sorted for a stage.
  Complex expectation(const State& state);
  RawSum copy() const;
  /// Collective. On the fullest rank.
  std::size_t bytes_of_copy() const;
  /// For a checkpoint. It lasts until the next stage.
  SumView view() const;

  const Layout& layout() const { return stage_->layout; }
  RowShape shape() const { return rows_.bins.shape(); }
  std::size_t size() const { return sizes_.total; }
  const BinSizes& sizes() const { return sizes_; }
  const Support& support() const { return support_; }
  /// The number of terms that the bins were made for.
  std::size_t binned_for() const { return binned_for_; }
  /// About the most terms of a coset that a thread's part of `max_memory` can work on, or SIZE_MAX.
  std::size_t room_in_coset(bool centered);
  /// See `survey_growth`.
  Growth survey(double tangent_scale, bool thinned);
  /// About `count` of the rows, which must be real.
  TermSample sample(std::size_t count);
  /// For rows with tangents, under a threshold.
  TangentCounts count_tangents();

  /// Sorts this rank's terms into new bins, without sending any. The stage must have been built
  /// on `layout()`.
  void sort_for(std::shared_ptr<const Stage> stage, std::size_t expected_rows);
  /// The same if some threads would have no bin, for a stage that takes as long as a layer on this
  /// many rows.
  void spread_over_threads(std::size_t work);
  /// For a stage of the same width, whose cosets the bins already keep whole.
  void wait_for(std::shared_ptr<const Stage> stage) { stage_ = std::move(stage); }

  bool is_on_device() const { return device_ && device_->holds_terms(); }
  /// Terms on a device come back into bins, unless their stage can run there. Returns whether they
  /// have stayed. Only `expectation`, `take`, `view` and the methods for stages serve those.
  bool keep_on_device();
  /// Runs the stage that the terms wait for, if a device may hold them for it. They then wait for
  /// `sort_for` and `settle`. Otherwise it returns false, and they are in bins.
  bool run_on_device(const StageTask& task, std::size_t expected_rows);
  /// Runs the stage that the terms in bins wait for. They then wait for `next`, and for `settle`.
  void run(const StageTask& task, std::shared_ptr<const Stage> next, std::size_t expected_rows);
  /// Replaces each string by its chosen image. The terms then wait for `merge`.
  void choose_images(Orbits& orbits, const Layer& layer);
  /// Adds up the terms that have one string, and applies the rule. They then wait for `next`, which
  /// was built on `layout()`, and for `settle`.
  void merge(std::shared_ptr<const Stage> next, std::size_t expected_rows);
  /// Applies the cuts that act between stages, and counts the terms. Under sampling, `gates` sets
  /// the draws.
  void settle(std::size_t gates);
  /// The same with `max_memory` alone.
  void fit_memory();
  /// Multiplies the tangents, and applies the rule again.
  void scale_tangents(double factor);

 private:
  void cut_again(Terms terms, std::size_t bins, Word draw);
  void fetch();
  Census take_census();
  void accept(Census census);

  Run& run_;
  Truncation& truncation_;
  std::size_t qubits_;
  /// Null without `max_memory`, or with `spill`.
  std::unique_ptr<MemoryGuard> guard_;
  Router router_;
  Cuts cuts_;
  std::unique_ptr<StageRunner> kernels_;
  StageRunner* runner_ = kernels_.get();
  /// Null for the CPU alone.
  std::unique_ptr<DeviceStore> device_;
  /// What `view` has copied from it.
  mutable Bins viewed_;

  std::shared_ptr<const Stage> stage_;
  Written rows_;
  std::size_t binned_for_ = 0;
  BinSizes sizes_;
  Support support_;
};

}  // namespace paulium::engine
