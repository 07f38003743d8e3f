// The doubles of a row, and the arithmetic that every kernel does on them.
//
// A gradient needs the strings of the operator and also those of its derivatives, some of which
// have a coefficient of zero: at an angle of 0, say. So a row carries a tangent, the derivative in
// one generic direction of all the angles, and lives while either number is above the threshold.
#pragma once

#include <cstdint>

#include "kernels/scalar_lanes.hpp"
#include "kernels/word_lanes.hpp"
#include "schedule/stage.hpp"
#include "truncation/dropped.hpp"

namespace paulium::engine {

enum class Numbers : std::uint8_t {
  real,
  complex,
  /// A real coefficient and its tangent.
  forward,
  /// Those, and the derivative of the final value by the coefficient. The program runs backwards.
  backward,
};

PAULIUM_INLINE constexpr unsigned doubles_in(Numbers numbers) {
  return numbers == Numbers::real ? 1 : numbers == Numbers::backward ? 3 : 2;
}

PAULIUM_INLINE Numbers numbers_of(const Stage& stage, RowShape shape) {
  if (stage.differentiates) return shape.values == 2 ? Numbers::forward : Numbers::backward;
  return shape.values == 1 ? Numbers::real : Numbers::complex;
}

/// Each of the doubles of a coefficient is in a batch of its own.
template <class Simd, Numbers N>
struct Arithmetic {
  using Batch = typename Simd::Batch;
  static constexpr unsigned C = doubles_in(N);
  static constexpr bool kTangent = N == Numbers::forward || N == Numbers::backward;

  /// The same bits as `magnitude`.
  PAULIUM_INLINE static Batch size_of(const Batch* value) {
    if constexpr (N == Numbers::complex) {
      const Batch larger = Simd::max(Simd::abs(value[0]), Simd::abs(value[1]));
      const typename Simd::Mask huge = larger > Batch(kSquareLimit);
      const typename Simd::Mask tiny = larger < Batch(1 / kSquareLimit);
      const Batch up(kSquareScale);
      const Batch down(1 / kSquareScale);
      const Batch scale = Simd::select(huge, down, Simd::select(tiny, up, Batch(1.0)));
      const Batch re = scale * value[0];
      const Batch im = scale * value[1];
      return Simd::sqrt(re * re + im * im) *
             Simd::select(huge, up, Simd::select(tiny, down, Batch(1.0)));
    }
    return Simd::abs(value[0]);
  }

  /// Zeroes what is under the threshold and gives its size. Returns a bit for each lane that lives.
  PAULIUM_INLINE static unsigned cut(Batch* value, Batch threshold, Batch& lost) {
    const Batch size = size_of(value);
    const typename Simd::Mask keep = size >= threshold;
    lost = Simd::select(keep, Batch(0.0), size);
    value[0] = Simd::select(keep, value[0], Batch(0.0));
    if constexpr (N == Numbers::complex) value[1] = Simd::select(keep, value[1], Batch(0.0));
    if constexpr (kTangent) {
      const Batch tangent = Simd::abs(value[1]);
      const typename Simd::Mask lives = Simd::max(size, tangent) >= threshold;
      value[1] = Simd::select(tangent >= threshold, value[1], Batch(0.0));
      if constexpr (C == 3) value[2] = Simd::select(lives, value[2], Batch(0.0));
      return Simd::bits(lives);
    }
    return Simd::bits(keep);
  }

  /// One side of a rotation.
  PAULIUM_INLINE static void turn(const Batch* mine, const Batch* other, Batch cos,
                                  Batch signed_sin, Batch signed_pace, Batch* result) {
    for (unsigned v = 0; v < C; ++v) result[v] = cos * mine[v] - signed_sin * other[v];
    if constexpr (kTangent) result[1] -= signed_pace * (cos * other[0] + signed_sin * mine[0]);
  }

  /// The other side, where the signs are the opposite.
  PAULIUM_INLINE static void turn_back(const Batch* mine, const Batch* other, Batch cos,
                                       Batch signed_sin, Batch signed_pace, Batch* result) {
    for (unsigned v = 0; v < C; ++v) result[v] = cos * mine[v] + signed_sin * other[v];
    if constexpr (kTangent) result[1] += signed_pace * (cos * other[0] - signed_sin * mine[0]);
  }

  /// Adds one side's part of the derivative by the angle to a sum for each lane. The sums count
  /// in units of the last place of `grid`, so that their order does not matter.
  PAULIUM_INLINE static void add_slope(const Batch* mine, const Batch* other, Batch sign,
                                       double grid, Word* sums) {
    if constexpr (N == Numbers::backward) {
      using Ints = WordLanes<Simd>;
      const auto parts =
          __builtin_bit_cast(typename Ints::Words, Batch(grid) - sign * mine[2] * other[0]);
      Ints::store(sums, Ints::load(sums) + (parts - __builtin_bit_cast(Word, grid)));
    }
  }

  /// Pauli noise. Backwards, it is undone on the operator, and acts on the derivative.
  PAULIUM_INLINE static void damp(Batch* value, Batch factor) {
    for (unsigned v = 0; v < C; ++v) {
      value[v] = N == Numbers::backward && v < 2 ? value[v] / factor : value[v] * factor;
    }
  }
};

/// The same for one term, whose doubles lie side by side.
template <Numbers N>
struct TermArithmetic : Arithmetic<ScalarLanes, N> {
  PAULIUM_INLINE static bool keep(double* value, double threshold, Tally& dropped) {
    double lost = 0;
    const bool lives = TermArithmetic::cut(value, threshold, lost) != 0;
    dropped.add(lost);
    return lives;
  }
  PAULIUM_INLINE static void read(const Word* from, double* value) {
    for (unsigned v = 0; v < doubles_in(N); ++v) value[v] = as_double(from[v]);
  }
  PAULIUM_INLINE static void write(const double* value, Word* to) {
    for (unsigned v = 0; v < doubles_in(N); ++v) to[v] = as_word(value[v]);
  }
};

}  // namespace paulium::engine
