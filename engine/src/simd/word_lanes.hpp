#pragma once

#include <cstring>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

template <unsigned Width>
struct WordVector {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops this attribute from an alias in a template.
  typedef Word Type __attribute__((vector_size(sizeof(Word) * Width)));
};

/// Words on the same lanes as a `Simd` type's doubles, as the compiler's own vectors.
template <class Simd>
struct WordLanes {
  using Words = typename WordVector<Simd::kWidth>::Type;

  PAULIUM_INLINE static Words load(const Word* from) {
    Words words;
    std::memcpy(&words, from, sizeof words);
    return words;
  }
  PAULIUM_INLINE static void store(Word* to, Words words) { std::memcpy(to, &words, sizeof words); }

  /// Bit 0 of lane k is bit k of the word.
  PAULIUM_INLINE static Words spread(Word bits) {
    Words shifts{};
    for (unsigned lane = 0; lane < Simd::kWidth; ++lane) shifts[lane] = lane;
    return (Words{} + bits) >> shifts;
  }

  /// Bit 0 of each lane becomes the parity of the lane.
  PAULIUM_INLINE static Words fold(Words words) {
    for (unsigned half = 32; half > 0; half /= 2) words ^= words >> half;
    return words;
  }

  PAULIUM_INLINE static typename Simd::Mask is_odd(Words words) {
    using Batch = typename Simd::Batch;
    return __builtin_bit_cast(Batch, (words & 1) << 62) > Batch(0.0);
  }
};

}  // namespace paulium::engine
