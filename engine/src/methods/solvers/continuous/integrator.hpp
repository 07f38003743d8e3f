// exp(t·generator), step by step. Each step fixes a set of strings, sums a Taylor series within it,
// and only then cuts the result. Cutting the series' terms would spoil their cancellation.
//
// A short step makes only small branches, which the cut then drops. So steps follow the couplings,
// whatever times are asked for, and values within a step are read from its series.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "methods/solvers/continuous/string_floor.hpp"
#include "methods/solvers/continuous/taylor_series.hpp"

namespace paulium::engine {

class Integrator {
 public:
  /// Numbers that are linear in the operator. Collective.
  using Probe = std::function<std::vector<Complex>(const PauliSum&)>;

  struct Course {
    /// Of the argument that has the times.
    std::string_view name;
    /// No step passes it.
    double end = 0;
    /// The first time at which values are wanted.
    double next_output = 0;
    /// For one step, in the 2-norm.
    double tolerance = 0;
  };

  /// What one step hands to the next.
  struct Pace {
    /// The length to try.
    double step = INFINITY;
    /// The highest rate that has brought in a string.
    double fastest = 0;
    /// Whether the last step lost more than the tolerance.
    bool truncates = false;
    StringFloor floor;
  };

  /// Calls `visit` with its numbers.
  template <class Own, class Visit>
  static void visit_pace(Own& pace, Visit visit) {
    visit(pace.step, pace.fastest, pace.truncates, pace.floor.for_loss, pace.floor.for_count,
          pace.floor.links);
  }

  /// The generator must take real sums to real ones.
  Integrator(Solver& solver, Superoperator generator, Width width, Probe probe);

  /// The norm of the part of an operator that the generator can change.
  double size_of(const PauliSum& op);

  /// Moves `time` toward the end of the course by one step.
  void advance(PauliSum& op, double& time, const Course& course);
  /// The probe's numbers at a time within the last step, if the next output lay within it.
  std::vector<Complex> interpolate(double time) const;

  /// For `Stats::suggested_threshold`, after a run of this duration on an operator whose largest
  /// coefficient was `largest`. Fast terms force short steps, in which slow ones make no branch.
  double suggest_threshold(double largest, double duration, double error_bound) const;

  Pace pace;

 private:
  double first_step(const PauliSum& op, double size, double duration, double tolerance);
  double most_angle() const;
  std::optional<Subspace> find_subspace(PauliSum& op, double tolerance);
  std::optional<double> try_step(PauliSum& op, double tolerance, bool probed);

  Solver& solver_;
  Superoperator generator_;
  Links links_;
  Width width_;
  Probe probe_;
  bool annihilates_identity_;
  std::size_t last_size_ = 0;

  /// The last step, and the probe's numbers for each term of its series.
  double start_ = 0;
  double length_ = 0;
  std::vector<std::vector<Complex>> series_;
};

}  // namespace paulium::engine
