// exp(t·generator) by Taylor series, whose order and step follow the tolerance.
//
// Each step is followed by a cut, and a short step makes only small branches, which the cut then
// drops. So steps are as long as the series allows, whatever times are asked for, and values within
// a step are read from its series.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "methods/solvers/solver.hpp"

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

  /// The length that the next step will try.
  double step = INFINITY;

 private:
  int try_step(PauliSum& op, double tolerance, bool probed);

  Solver& solver_;
  Superoperator generator_;
  Width width_;
  Probe probe_;
  bool annihilates_identity_;

  /// The last step, and the probe's numbers for each term of its series.
  double start_ = 0;
  double length_ = 0;
  /// Of its course.
  double end_ = 0;
  std::vector<std::vector<Complex>> series_;
};

}  // namespace paulium::engine
