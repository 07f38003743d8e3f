// Which strings a gradient follows beside those of the operator. See storage/numbers.hpp.
#pragma once

#include <optional>

#include "loop/stage_loop.hpp"
#include "paulium/engine/options.hpp"

namespace paulium::engine {

struct SweepPlan {
  std::shared_ptr<const Program> program;
  /// Only for excitations, of whose strings the state sees few.
  std::optional<Reach> reach;
  /// The sweep cuts at this share of the threshold.
  double threshold_share = 1;
  /// The tangents may be scaled down this far, to keep their strings few.
  double least_tangent_scale = 1;
  /// This many such strings may live, however few the others are.
  std::size_t free_tangents = 0;
};

/// Chooses the direction of the tangent. `scale` is a typical coefficient of the operator. The
/// result refers to the state.
SweepPlan plan_sweep(Operations program, const State& state, const Options& options, double scale);

/// Collective. Between two stages, it scales the tangents so that the strings which live by them
/// alone are not many more than the others.
void ration_tangents(StageLoop& loop, const SweepPlan& plan);

}  // namespace paulium::engine
