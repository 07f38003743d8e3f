#pragma once

#include <vector>

#include "loop/stage_loop.hpp"

namespace paulium::engine {

/// Takes the worths of a gradient back through stages, and adds up the derivatives on the way. See
/// kernels/gradients/pull_back.hpp. Its methods are collective.
class WayBack {
 public:
  struct Settings {
    /// The circuit's number of rotations.
    std::size_t angles = 0;
    /// See `PullBack`.
    double least = 0;
    double grid = 0;
  };

  /// It refers to the program.
  WayBack(Run& run, const Program& program, CircuitTraits circuit, Settings settings);

  /// Starts from the operator after the last stage, and returns its value.
  double start(RawSum last, const State& state);
  /// `before` is the operator before the stage. The router has the rule that the stage ran under.
  void pull(Router& router, const FittedStage& fitted, Terms before);

  /// By the angle of each step. They are whole numbers of the last place of the grid.
  std::vector<Word> sums() const;
  std::vector<double> derivatives() const;
  void restore(RawSum saved, std::vector<Word> sums);

  const RawSum& worths() const { return worths_; }

 private:
  void pull_through_tail(const Plan& plan);

  Run& run_;
  const Program& program_;
  Settings settings_;
  Truncation nothing_;
  StageLoop tails_;
  RawSum worths_;
  /// This rank's part.
  std::vector<Word> sums_;
};

}  // namespace paulium::engine
