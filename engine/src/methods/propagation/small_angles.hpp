// A rotation by θ makes branches of θ times a term's size. One that is under the threshold is
// dropped however often the rotation is repeated, so a threshold must fall with the time step.
#pragma once

#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// A branch under this many thresholds loses much of itself, and all of its own branches.
inline constexpr double kMarginalBranch = 4;
/// A process matters if it turns this share of the operator in all.
inline constexpr double kMaterialTurn = 0.05;

/// A threshold that follows a branch of this size, and those of much smaller terms.
double threshold_for_branch(double branch);

/// Tells whether a circuit's gates are too weak to make branches. It refers to the circuit.
class SmallAngles {
 public:
  explicit SmallAngles(const Circuit& circuit) : circuit_(circuit) {}

  /// For `Stats::suggested_threshold`. `largest` is the operator's largest coefficient.
  double suggest_threshold(double largest, const Options& options, double error_bound,
                           std::size_t repeats = 1);

 private:
  /// The gates on one axis, or one channel's on the same qubits.
  struct Process {
    double largest_share = 0;
    double turn = 0;
  };

  void survey();
  void find_processes();
  /// A typical branch, if most rotations make none over `least` and together they matter; else 0.
  double lost_by_most(double largest, double least, double repeats) const;
  /// The weakest branch of the processes that matter and make none over `least`, or 0.
  double lost_by_one(double largest, double least, double repeats);

  const Circuit& circuit_;
  /// Runs side by side share what follows.
  std::mutex mutex_;
  /// The branch that each rotation makes of a term of size 1, in rising order, and the sums of the
  /// first so many. They are found when first needed.
  std::vector<double> shares_;
  std::vector<double> sums_;
  /// The gates that branch, channels too, in the circuit's order, each with its branch.
  std::vector<std::pair<const Gate*, double>> branching_;
  std::vector<Process> processes_;
};

/// The most gates over which one branch grows: the repeats of a rotation, up to those that make a
/// radian. A branch that each of them drops would have reached that many times the threshold.
double build_up(const Program& program, std::size_t steps = 1);

}  // namespace paulium::engine
