#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

template <class T, unsigned Width>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops this attribute from an alias in a template.
  typedef T Type __attribute__((vector_size(sizeof(T) * Width)));
};

/// Of any instruction set.
inline constexpr unsigned kMostLanes = 8;

/// The places of the bits of each byte.
struct BitPlaces {
  constexpr BitPlaces() {
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned bit = 0, count = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) of[byte][count++] = bit;
      }
    }
  }
  std::uint32_t of[256][8]{};  // NOLINT(modernize-avoid-c-arrays): no out-of-line members
};
inline constexpr BitPlaces kBitPlaces;

/// Writes `first` plus the place of each bit of `lanes`, and returns how many those are. It writes
/// `Width` numbers in any case, so that no loop has an unpredictable length.
template <class Simd, unsigned Width = Simd::kWidth>
PAULIUM_INLINE unsigned list_lanes(unsigned lanes, std::uint32_t first, std::uint32_t* to) {
  typename Vector<std::uint32_t, Width>::Type places;
  std::memcpy(&places, kBitPlaces.of[lanes], sizeof places);
  places += first;
  std::memcpy(to, &places, sizeof places);
  return count_bits(lanes);
}

/// The largest size of `Count` numbers, which is a power of two and at least 2.
template <unsigned Count>
PAULIUM_INLINE double largest_size(const double* numbers) {
  using Two = typename Vector<double, 2>::Type;
  using Bits = typename Vector<Word, 2>::Type;
  Two most{};
#pragma GCC unroll 4
  for (unsigned k = 0; k < Count; k += 2) {
    Bits bits;
    std::memcpy(&bits, numbers + k, sizeof bits);
    const auto sizes = __builtin_bit_cast(Two, bits & ~Word{0} >> 1);
    most = k > 0 ? (most > sizes ? most : sizes) : sizes;
  }
  return most[0] > most[1] ? most[0] : most[1];
}

/// Words on the same lanes as a `Simd` type's doubles, as the compiler's own vectors.
template <class Simd>
struct WordLanes {
  using Batch = typename Simd::Batch;
  using Mask = typename Simd::Mask;
  using Words = typename Vector<Word, Simd::kWidth>::Type;

  PAULIUM_INLINE static Words load(const Word* from) {
    Words words;
    std::memcpy(&words, from, sizeof words);
    return words;
  }
  PAULIUM_INLINE static void store(Word* to, Words words) { std::memcpy(to, &words, sizeof words); }

  PAULIUM_INLINE static Batch as_batch(Words words) { return __builtin_bit_cast(Batch, words); }
  PAULIUM_INLINE static Mask equal(Words words, Word word) {
    if constexpr (requires { Simd::equal(words, word); }) return Simd::equal(words, word);
    return as_mask(__builtin_bit_cast(Words, words == word));
  }

  /// The bits of the double `value(lane)` in each lane. Gather instructions would be slower on many
  /// CPUs.
  template <class Value>
  PAULIUM_INLINE static Words gather(Value value) {
    return gather(value, std::make_index_sequence<Simd::kWidth>());
  }

  /// The parity of the top 24 bits of each lane, as its top bit.
  PAULIUM_INLINE static Words top_parity(Words words) {
    constexpr Word kParities = 0x6996966996696996;
    words ^= words << 12;
    words ^= words << 6;
    return (Words{} + kParities) >> (words >> 58) << 63;
  }

  /// The bits of a word that are under a mask, packed together.
  PAULIUM_INLINE static Word extract(Word word, Word mask) {
    if constexpr (requires { Simd::extract(word, mask); }) return Simd::extract(word, mask);
    Word packed = 0;
    for (Word to = 1; mask != 0; mask &= mask - 1, to *= 2) {
      packed |= (word & mask & -mask) != 0 ? to : 0;
    }
    return packed;
  }

  /// One bit of each of eight numbers.
  PAULIUM_INLINE static unsigned bits_of_eight(const std::uint32_t* from, unsigned bit) {
    if constexpr (requires { Simd::bits_of_eight(from, bit); })
      return Simd::bits_of_eight(from, bit);
    unsigned bits = 0;
    for (unsigned k = 0; k < 8; ++k) bits |= (from[k] >> bit & 1) << k;
    return bits;
  }

  /// Of lanes that are all ones or all zeros.
  PAULIUM_INLINE static Mask as_mask(Words words) {
    if constexpr (sizeof(typename Simd::Mask) == sizeof words) {
      return __builtin_bit_cast(typename Simd::Mask, words);
    }
    return is_odd(words);
  }

  /// Whether a size is above 0 and under a limit, by one comparison of their bits.
  PAULIUM_INLINE static Mask is_between_zero_and(double limit, Batch size) {
    if constexpr (requires { Simd::is_between_zero_and(limit, size); })
      return Simd::is_between_zero_and(limit, size);
    using Signed = typename Vector<std::int64_t, Simd::kWidth>::Type;
    constexpr Word kZeroToTop = ~Word{0} >> 1;
    const auto moved = __builtin_bit_cast(Signed, __builtin_bit_cast(Words, size) + kZeroToTop);
    const auto end = static_cast<std::int64_t>(__builtin_bit_cast(Word, limit) + kZeroToTop);
    return as_mask(__builtin_bit_cast(Words, moved < end));
  }

  /// Bit 0 of each lane becomes the parity of the lane.
  PAULIUM_INLINE static Words fold(Words words) {
    for (unsigned half = 32; half > 0; half /= 2) words ^= words >> half;
    return words;
  }

  PAULIUM_INLINE static Mask is_odd(Words words) {
    return __builtin_bit_cast(Batch, (words & 1) << 62) > Batch(0.0);
  }

 private:
  template <class Value, std::size_t... Lane>
  PAULIUM_INLINE static Words gather(Value value, std::index_sequence<Lane...> /*lanes*/) {
    using Doubles = typename Vector<double, Simd::kWidth>::Type;
    return __builtin_bit_cast(Words, Doubles{value(Lane)...});
  }
};

}  // namespace paulium::engine
