// How small a string may be and still come into a step's subspace. The floor is the highest of
// three: a share of the threshold, one that keeps the strings within `max_terms` and `max_memory`,
// and one that loses no more than the tolerance or `max_error`.
#pragma once

#include "methods/solvers/continuous/taylor_series.hpp"
#include "methods/solvers/solver.hpp"

namespace paulium::engine {

struct StringFloor {
  static constexpr double kShareOfThreshold = 0.5;

  /// Whether a loss is more than an error of integration.
  static bool counts(const Dropped& lost, double tolerance) { return lost.norm() > tolerance / 4; }

  /// Finds the floor for one step, by trial. It refers to its arguments.
  class Search {
   public:
    Search(StringFloor& floors, Solver& solver, double tolerance);

    double floor() const { return floors_.now(solver_); }
    /// On all ranks.
    std::size_t most_strings(const Links& links, const PauliSum& op);
    /// Collective. After a trial with more than that. Under `max_memory` it may cut the operator.
    void rise(PauliSum& op);
    /// After a trial within it. If not, the floor has fallen for another.
    bool accepts(std::size_t strings);

   private:
    double wanted_strings() const;

    StringFloor& floors_;
    Solver& solver_;
    double in_memory_ = INFINITY;
    double too_low_ = 0;
    double factor_ = 1;
  };

  /// Collective. After a step. If it does not, the floor has fallen for another trial.
  bool accepts_loss(const TaylorSum& sum, const Subspace& space, Solver& solver, double tolerance);
  double now(Solver& solver) const;

  double for_loss = 0;
  double for_count = 0;
  /// What the last step suggests for that.
  double next_for_count = 0;
  /// For each string, in the last step.
  double links = 32;
};

}  // namespace paulium::engine
