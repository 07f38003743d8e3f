// What gates do to the doubles of a row. Every kernel uses this arithmetic, so all give the same
// bits.
#pragma once

#include "simd/word_lanes.hpp"
#include "storage/numbers.hpp"

namespace paulium::engine {

/// Each of the doubles of a coefficient is in a batch of its own.
template <class Simd, Numbers N>
struct Arithmetic {
  using Batch = typename Simd::Batch;
  static constexpr unsigned C = doubles_in(N);
  static constexpr bool kTangent = has_tangent(N);

  /// One side of a rotation.
  PAULIUM_INLINE static void turn(const Batch* mine, const Batch* other, Batch cos,
                                  Batch signed_sin, Batch signed_direction, Batch* result) {
    for (unsigned v = 0; v < C; ++v) result[v] = cos * mine[v] - signed_sin * other[v];
    if constexpr (kTangent) result[1] -= signed_direction * (cos * other[0] + signed_sin * mine[0]);
  }

  /// The other side, where the signs are the opposite.
  PAULIUM_INLINE static void turn_back(const Batch* mine, const Batch* other, Batch cos,
                                       Batch signed_sin, Batch signed_direction, Batch* result) {
    for (unsigned v = 0; v < C; ++v) result[v] = cos * mine[v] + signed_sin * other[v];
    if constexpr (kTangent) result[1] += signed_direction * (cos * other[0] - signed_sin * mine[0]);
  }

  /// Adds one side's part of the derivative by the angle to a sum for each lane. The sums count
  /// in units of the last place of `grid`, so that their order does not matter.
  PAULIUM_INLINE static void add_derivative(const Batch* mine, const Batch* other, Batch sign,
                                            double grid, Word* sums) {
    if constexpr (N == Numbers::backward) {
      using Ints = WordLanes<Simd>;
      const auto parts =
          __builtin_bit_cast(typename Ints::Words, Batch(grid) - sign * mine[2] * other[0]);
      Ints::store(sums, Ints::load(sums) + (parts - __builtin_bit_cast(Word, grid)));
    }
  }

  /// Pauli noise. Backwards, it is undone on the operator, and acts on the derivative.
  PAULIUM_INLINE static void apply_noise(Batch* value, Batch factor) {
    for (unsigned v = 0; v < C; ++v) {
      value[v] = N == Numbers::backward && v < 2 ? value[v] / factor : value[v] * factor;
    }
  }
};

/// The same for one term, whose doubles lie side by side.
template <Numbers N>
using TermArithmetic = Arithmetic<ScalarLanes, N>;

}  // namespace paulium::engine
