// A recording as it is replayed: the edges that matter (see edge_log.hpp), between nodes that are
// numbered from the end of the run. No number in it depends on the threads or the ranks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/recording/edge_log.hpp"
#include "storage/counted_vector.hpp"

namespace paulium::engine {

struct TapeEdge {
  Node from;
  Node to;
};

struct TapeLayer {
  /// Of the edges that are not weighted.
  std::uint32_t angle = 0;
  /// How many edges it has of each `EdgeKind`, in that order.
  std::array<std::uint32_t, kWeighted + 1> edges{};
};

struct Tape {
  std::size_t nodes = 1;
  CountedVector<TapeLayer> layers{};
  CountedVector<TapeEdge> edges{};
  CountedVector<double> weights{};
  /// The result is the sum of these times the values of the first nodes.
  CountedVector<double> outputs{};
};

/// One replay, at a point on each SIMD lane. In every array the lanes of an entry lie side by side.
struct Replay {
  /// By angle.
  double* sines;
  double* shrinks;
  /// Room for each node.
  double* values;
  /// Room for the edges of the largest layer, and with `slopes` for all edges more.
  double* carried;
  /// One entry.
  double* result;
  /// Null, or the sums that get the derivatives by each angle.
  double* slopes;
};

}  // namespace paulium::engine
