#pragma once

#include <optional>
#include <span>
#include <vector>

#include "methods/calls.hpp"
#include "methods/job.hpp"
#include "methods/solvers/solver_symmetry.hpp"
#include "passes/filter.hpp"
#include "paulium/engine/solvers.hpp"
#include "products/product_cut.hpp"
#include "sums/agreement.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {

/// The numbers that a checkpoint holds beside its sums. It refers to them.
struct SavedNumbers {
  /// `list(visit)` calls `visit` with them.
  template <class List>
  static SavedNumbers visited_by(List list) {
    return {
        [=](WordStream& stream) { list([&](const auto&... values) { stream.put(values...); }); },
        [=](WordStream& stream) { list([&](auto&... values) { stream.get(values...); }); }};
  }
  template <class... Values>
  static SavedNumbers of(Values&... values) {
    return visited_by([&](auto visit) { visit(values...); });
  }
  std::function<void(WordStream&)> put;
  std::function<void(WordStream&)> get;
};

/// What the solvers share: products that are cut by the run's options, and checkpoints. All its
/// methods are collective.
class Solver {
 public:
  /// A solver's job. A checkpoint holds `sums` and `numbers`.
  struct Loop {
    std::vector<PauliSum*> sums;
    SavedNumbers numbers;
    std::function<void()> start;
    std::function<void()> step;
    std::function<bool()> finished;
    /// See `Job::revision`.
    unsigned revision = 1;
  };

  Solver(const Options& options, const Comm& comm, const SolverInputs& inputs = {});

  Run& run() { return run_; }
  Router& router() { return router_; }
  const Truncation& truncation() const { return truncation_; }
  /// On this rank.
  Dropped& dropped_here() { return truncation_.dropped; }
  Dropped dropped() const { return dropped_on_all_ranks(run_, truncation_); }
  Outcome outcome() const { return outcome_of(run_, truncation_); }
  Orbits* orbits() const { return orbits_.get(); }
  /// The most strings that a row stands for.
  double copies() const { return orbits_ ? orbits_->order() : 1; }

  /// The cuts that follow may spend this share of `max_error`, with those before. It starts at 0.
  void allow_error_share(double share) { truncation_.share_done = share; }

  /// An operand as the solver stores it: spread, and by orbit if there is a symmetry.
  PauliSum take(const PauliSum& op);
  /// The same for the rows of a checkpoint.
  PauliSum take_saved(LoadedSum saved);
  /// Of both, and of the symmetry if one was named.
  Width width_of(Width a, Width b) const;

  /// The sum of the images, cut as it is.
  PauliSum combine(const std::vector<Image>& images, Width width);
  /// The same, cut as if it were normalised. `norm` gets its norm before the cut.
  PauliSum combine_normalised(const std::vector<Image>& images, Width width, Norm& norm);
  /// The norm of that sum, which is never stored or cut, in a unit near its coefficients. `count`
  /// gets the number of its rows.
  Norm norm_of_images(const std::vector<Image>& images, double unit, std::size_t& count);
  PauliSum cut(const PauliSum& op, double unit = 1) { return cut_(op, unit); }
  PauliSum cut_rows(RawSum rows, Width width, double unit = 1);
  PauliSum keep_share(const PauliSum& op, double share) { return cut_.keep_share(op, share); }

  Norm norm(const PauliSum& op) { return norm_of(run_, *op.data().terms, orbits()); }
  Complex overlap(const PauliSum& a, const PauliSum& b) { return overlap_of(run_, a, b, orbits()); }

  void iterate(Agreement& agreement, const Loop& loop);
  void run_to_end(Job& job, Agreement& agreement);

 private:
  Run run_;
  Truncation truncation_;
  Router router_;
  std::unique_ptr<Orbits> orbits_;
  ProductCut cut_;
};

}  // namespace paulium::engine
