#pragma once

#include <vector>

#include "files/word_stream.hpp"
#include "methods/ground/batch.hpp"
#include "paulium/engine/ground_state.hpp"

namespace paulium::engine {

/// What a flow at one threshold has done.
struct FlowRecord {
  /// Adds a point, and decides whether the flow has ended.
  void add(const FlowPoint& point);
  /// The point that stands for the flow. Those after it may be following noise.
  const FlowPoint& result() const { return points[best]; }
  /// Its variance in the terms that were kept.
  double seen_variance() const;
  /// The energy at zero variance, by a line through the last points up to the result.
  double extrapolated() const;

  void put(WordStream& stream) const;
  static FlowRecord get(WordStream& stream);

  double threshold = 0;
  /// The variance that truncation hides, over the square of the discarded norm. It is about 1 for
  /// molecules, and 3 to 10 on lattices.
  double hidden_share = 2;
  std::vector<FlowPoint> points{};
  std::vector<FlowRotation> rotations{};
  std::size_t best = 0;
  /// A bound on what keeping the numbers of particles has added to the energy of the result.
  double confinement = 0;
  bool has_ended = false;
  double seconds = 0;
};

/// Of a flow's extrapolation. `coarser` is null, or the flow before it.
double uncertainty_of(const FlowRecord& flow, const FlowRecord* coarser, bool breaks_symmetry);

}  // namespace paulium::engine
