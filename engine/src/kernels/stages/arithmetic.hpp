// What rotations and noise do to the doubles of a coefficient. It is written once, for lanes of any
// width, so every path gives the same bits.
#pragma once

#include "simd/word_lanes.hpp"
#include "storage/numbers.hpp"

namespace paulium::engine {

/// Each of the doubles of a coefficient is in a batch of its own. A partner's coefficient comes
/// with the sign of the pair, and a child's has yet to get it.
template <class Simd, Numbers N>
struct Arithmetic {
  using Batch = typename Simd::Batch;
  static constexpr unsigned C = doubles_in(N);

  PAULIUM_PORTABLE static void turn(const Batch* mine, const Batch* partner, Batch cos, Batch sin,
                                    Batch direction, Batch* result) {
    for (unsigned v = 0; v < C; ++v) result[v] = cos * mine[v] - sin * partner[v];
    if constexpr (has_tangent(N)) result[1] -= direction * (cos * partner[0] + sin * mine[0]);
  }

  /// What a rotation gives to a partner that had no term.
  PAULIUM_PORTABLE static void branch(const Batch* mine, Batch cos, Batch sin, Batch direction,
                                      Batch* child) {
    for (unsigned v = 0; v < C; ++v) child[v] = sin * mine[v];
    if constexpr (has_tangent(N)) child[1] += direction * (cos * mine[0]);
  }

  PAULIUM_PORTABLE static void apply_noise(Batch* value, Batch factor) {
    for (unsigned v = 0; v < C; ++v) value[v] = value[v] * factor;
  }
};

/// The same for one term, whose doubles lie side by side.
template <Numbers N>
using TermArithmetic = Arithmetic<ScalarLanes, N>;

}  // namespace paulium::engine
