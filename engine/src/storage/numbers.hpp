// What the doubles of a row mean, and how large they are.
//
// A gradient needs the strings of the operator and also those of its derivatives, some of which
// have a coefficient of zero: at an angle of 0, say. So its rows carry a tangent, the derivative in
// one generic direction of all the angles.
#pragma once

#include <cstdint>

#include "simd/scalar_lanes.hpp"

namespace paulium::engine {

/// The low three bits count the doubles.
enum class Numbers : std::uint8_t {
  real = 1,
  complex = 2,
  /// The coefficients that two sums have for one string.
  two_complex = 4,
  /// A real coefficient and its tangent.
  forward = 8 + 2,
  /// A real coefficient, which is all that rules see and maps change. Then the row carries a node
  /// of the recording, and the node's values at its points (see kernels/recording/edge_log.hpp).
  /// The coefficient is a factor times their `leading_value`.
  recorded = 16 + 1,
};

inline constexpr unsigned kRecordedPoints = 8;

/// The words of a row after its doubles.
PAULIUM_INLINE constexpr unsigned carried_in(Numbers numbers) {
  return numbers == Numbers::recorded ? 1 + kRecordedPoints : 0;
}

/// The one of the largest size.
PAULIUM_INLINE double leading_value(const double* values) {
  double highest = values[0];
  double lowest = values[0];
  for (unsigned p = 1; p < kRecordedPoints; ++p) {
    highest = highest > values[p] ? highest : values[p];
    lowest = lowest < values[p] ? lowest : values[p];
  }
  return __builtin_copysign(ScalarLanes::max(highest, -lowest), highest + lowest);
}

PAULIUM_INLINE constexpr unsigned doubles_in(Numbers numbers) {
  return static_cast<unsigned>(numbers) % 8;
}
PAULIUM_INLINE constexpr bool has_tangent(Numbers numbers) {
  return (static_cast<unsigned>(numbers) & 8) != 0;
}
PAULIUM_INLINE constexpr bool is_complex(Numbers numbers) {
  return numbers == Numbers::complex || numbers == Numbers::two_complex;
}
constexpr Numbers real_or_complex(bool real) { return real ? Numbers::real : Numbers::complex; }

/// Calls `body` with the numbers as a constant. Recorded ones count as real.
template <class Body>
PAULIUM_INLINE decltype(auto) with_numbers(Numbers numbers, Body body) {
  if (doubles_in(numbers) == 1) return body.template operator()<Numbers::real>();
  if (numbers == Numbers::forward) return body.template operator()<Numbers::forward>();
  return body.template operator()<Numbers::complex>();
}

/// The size of a term: |c|, whatever else its row holds. It rounds alike at every SIMD level.
template <Numbers N, class Simd = ScalarLanes>
PAULIUM_PORTABLE typename Simd::Batch size_of(const typename Simd::Batch* value) {
  using Batch = typename Simd::Batch;
  if constexpr (is_complex(N)) {
    // Parts whose squares would pass the range of a double are scaled first.
    const Batch larger = Simd::max(Simd::abs(value[0]), Simd::abs(value[1]));
    const typename Simd::Mask huge = larger > Batch(0x1p500);
    const typename Simd::Mask tiny = larger < Batch(0x1p-500);
    const Batch up(0x1p600);
    const Batch down(0x1p-600);
    const Batch scale = Simd::select(huge, down, Simd::select(tiny, up, Batch(1.0)));
    const Batch re = scale * value[0];
    const Batch im = scale * value[1];
    return Simd::sqrt(re * re + im * im) *
           Simd::select(huge, up, Simd::select(tiny, down, Batch(1.0)));
  }
  return Simd::abs(value[0]);
}

/// A bound on the size and on the tangent's. A threshold above it drops the row.
template <Numbers N>
PAULIUM_INLINE double size_with_tangent(const double* value) {
  return size_of < has_tangent(N) ? Numbers::complex : N > (value);
}

template <Numbers N>
PAULIUM_INLINE void read_numbers(const Word* from, double* value) {
  for (unsigned v = 0; v < doubles_in(N); ++v) value[v] = as_double(from[v]);
}
template <Numbers N>
PAULIUM_INLINE void write_numbers(const double* value, Word* to) {
  for (unsigned v = 0; v < doubles_in(N); ++v) to[v] = as_word(value[v]);
}

}  // namespace paulium::engine
