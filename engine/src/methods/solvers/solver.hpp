#pragma once

#include <optional>
#include <span>
#include <vector>

#include "methods/calls.hpp"
#include "methods/job.hpp"
#include "passes/filter.hpp"
#include "paulium/engine/solvers.hpp"
#include "products/product_cut.hpp"
#include "sums/agreement.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {

/// The numbers that a checkpoint holds beside its sums. It refers to them.
struct SavedNumbers {
  template <class... Values>
  static SavedNumbers of(Values&... values) {
    return {[&](WordStream& stream) { stream.put(values...); },
            [&](WordStream& stream) { stream.get(values...); }};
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
  };

  Solver(const Options& options, const Comm& comm, const Symmetry& symmetry = {});

  Run& run() { return run_; }
  Router& router() { return router_; }
  /// On this rank.
  Dropped& dropped_here() { return truncation_.dropped; }
  Dropped dropped() const { return dropped_on_all_ranks(run_, truncation_); }
  Outcome outcome() const { return outcome_of(run_, truncation_); }
  const Orbits* orbits() const { return orbits_ ? &*orbits_ : nullptr; }

  /// The cuts that follow may spend this share of `max_error`, with those before. It starts at 0.
  void allow_error_share(double share) { truncation_.share_done = share; }

  /// An operand as the solver stores it: spread, and by orbit if there is a symmetry.
  PauliSum take(const PauliSum& op, const char* name);

  /// The sum of the images, cut as it is.
  PauliSum combine(const std::vector<Image>& images, Width width);
  /// The same, cut as if it were normalised. `norm` gets its norm before the cut.
  PauliSum combine_normalised(const std::vector<Image>& images, Width width, Norm& norm);
  PauliSum cut(const PauliSum& op, double unit = 1) { return cut_(op, unit); }

  Norm norm(const PauliSum& op) { return norm_of(run_, *op.data().terms, orbits()); }
  Complex overlap(const PauliSum& a, const PauliSum& b) { return overlap_of(run_, a, b, orbits()); }

  void iterate(Agreement& agreement, const Loop& loop);

 private:
  Run run_;
  Truncation truncation_;
  Router router_;
  Symmetry symmetry_;
  std::optional<Orbits> orbits_;
  ProductCut cut_;
};

}  // namespace paulium::engine
