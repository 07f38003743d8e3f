#pragma once

#include "simd/word_lanes.hpp"

namespace paulium::engine {

/// Numbers of 16 bits on lanes. A `Simd` type may have faster forms of these functions.
template <class Simd>
struct CostLanes {
  static constexpr unsigned kWide = Simd::kWidth > 2 ? 4 * Simd::kWidth : 8;

  /// A store that keeps a short loop from becoming a call.
  PAULIUM_INLINE static void put(Word* to, Word word) {
    asm("" : "+r"(word));
    *to = word;
  }

  /// The place of the lowest bit, or 64 if there is none.
  PAULIUM_INLINE static Word first_bit(Word word) {
    if constexpr (requires { Simd::first_bit(word); }) return Simd::first_bit(word);
    return word != 0 ? lowest_bit(word) : 64;
  }

  /// Writes `first` plus the place of each bit, and up to 16 numbers more. Returns how many count.
  PAULIUM_INLINE static unsigned list_bits(Word word, std::uint32_t first, std::uint32_t* to) {
    if constexpr (requires { Simd::list_bits(word, first, to); })
      return Simd::list_bits(word, first, to);
    unsigned count = 0;
#pragma GCC unroll 8
    for (unsigned byte = 0; byte < 8; ++byte)
      count += list_lanes<Simd, 8>(word >> 8 * byte & 255, first + 8 * byte, to + count);
    return count;
  }

  /// Fills words with the bits that `for_each(set)` names, which may also be in the next word. It
  /// writes up to seven words more.
  template <class ForEach>
  PAULIUM_INLINE static void set_bits(Word* to, std::size_t words, ForEach for_each) {
    using Halves = typename Vector<std::uint32_t, 2 * Simd::kWidth>::Type;
    if constexpr (requires { Simd::one_shifted(Halves{}); }) {
      for (std::size_t first = 0; first < words; first += Simd::kWidth) {
        Halves starts;
#pragma GCC unroll 16
        for (unsigned k = 0; k < 2 * Simd::kWidth; ++k) starts[k] = 32 * k;
        starts += static_cast<std::uint32_t>(64 * first);
        Halves all{};
        for_each([&](std::uint32_t bit) { all |= Simd::one_shifted(bit - starts); });
        std::memcpy(to + first, &all, sizeof all);
      }
    } else {
      for (std::size_t w = 0; w < words; ++w) put(to + w, 0);
      for_each([&](std::uint32_t bit) { to[bit / 64] |= Word{1} << bit % 64; });
    }
  }

  PAULIUM_INLINE static unsigned least_of_eight(const std::uint16_t* from) {
    if constexpr (requires { Simd::least_of_eight(from); }) return Simd::least_of_eight(from);
    unsigned least = from[0];
    for (unsigned k = 1; k < 8; ++k) least = from[k] < least ? from[k] : least;
    return least;
  }

  /// Of the numbers that have a bit in `mask(part)`, for `parts` runs of 32. With none it is 65535.
  template <class Mask>
  PAULIUM_INLINE static unsigned least_among(const std::uint16_t* from, std::size_t parts,
                                             Mask mask) {
    if constexpr (requires { Simd::least_among(from, parts, mask); })
      return Simd::least_among(from, parts, mask);
    using Eight = typename Vector<std::uint16_t, 8>::Type;
    Eight least = ~Eight{};
    for (std::size_t part = 0; part < parts; ++part) {
      for (unsigned first = 0, bits = mask(part); first < 32; first += 8) {
        Eight next;
        std::memcpy(&next, from + 32 * part + first, sizeof next);
        const auto eight_bits = static_cast<std::uint16_t>(bits >> first);
        const Eight wanted = Eight{1, 2, 4, 8, 16, 32, 64, 128} & eight_bits;
        next |= __builtin_bit_cast(Eight, wanted == 0);
        least = next < least ? next : least;
      }
    }
    return least_of_eight(reinterpret_cast<const std::uint16_t*>(&least));
  }

  /// A bit for each that equals the number.
  PAULIUM_INLINE static unsigned equal_of_eight(const std::uint16_t* from, unsigned number) {
    if constexpr (requires { Simd::equal_of_eight(from, number); })
      return Simd::equal_of_eight(from, number);
    unsigned bits = 0;
    for (unsigned k = 0; k < 8; ++k) bits |= static_cast<unsigned>(from[k] == number) << k;
    return bits;
  }
  PAULIUM_INLINE static unsigned equal_of_32(const std::uint16_t* from, unsigned number) {
    if constexpr (requires { Simd::equal_of_32(from, number); })
      return Simd::equal_of_32(from, number);
    unsigned bits = 0;
    for (unsigned first = 0; first < 32; first += 8)
      bits |= equal_of_eight(from + first, number) << first;
    return bits;
  }
};

}  // namespace paulium::engine
