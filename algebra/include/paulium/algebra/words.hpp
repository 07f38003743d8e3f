// The bit layout of a Pauli string. One word holds 32 qubits: their X bits in its low half and
// their Z bits in its high half. Y sets both.
#pragma once

#include <cstddef>
#include <cstdint>

// For helpers that SIMD kernels call: an out-of-line copy built for a newer CPU could win at link
// time.
#define PAULIUM_INLINE [[gnu::always_inline]] inline

// The same for those that a GPU's kernels call too. One that is constexpr needs no mark.
#ifdef __CUDACC__
#include <cuda/std/bit>
#define PAULIUM_PORTABLE __host__ __device__ __forceinline__
#else
#define PAULIUM_PORTABLE PAULIUM_INLINE
#endif

namespace paulium {

using Word = std::uint64_t;
using Qubit = std::uint32_t;

inline constexpr unsigned kQubitsPerWord = 32;
inline constexpr Word kLowHalf = 0xFFFFFFFF;

/// Widths past this are refused as mistakes. Nothing in the engine depends on it.
inline constexpr std::size_t kMaxQubits = std::size_t{1} << 24;

/// Bit 0 is the X bit and bit 1 the Z bit.
enum class Letter : std::uint8_t { I = 0, X = 1, Z = 2, Y = 3 };

PAULIUM_INLINE constexpr std::size_t words_for(std::size_t qubits) {
  return qubits == 0 ? 1 : (qubits + kQubitsPerWord - 1) / kQubitsPerWord;
}

/// The bits of `letter` on `qubit`, within the word that holds that qubit.
PAULIUM_INLINE constexpr Word letter_bits(Letter letter, Qubit qubit) {
  const auto code = static_cast<Word>(letter);
  return ((code & 1) | (code >> 1 << 32)) << (qubit % kQubitsPerWord);
}

PAULIUM_INLINE constexpr Letter letter_in(Word word, Qubit qubit) {
  const Word shifted = word >> (qubit % kQubitsPerWord);
  return static_cast<Letter>((shifted & 1) | (shifted >> 31 & 2));
}

#ifdef __CUDACC__
PAULIUM_INLINE constexpr unsigned count_bits(Word word) { return cuda::std::popcount(word); }
PAULIUM_INLINE constexpr unsigned parity(Word word) { return count_bits(word) % 2; }
PAULIUM_INLINE constexpr unsigned lowest_bit(Word word) { return cuda::std::countr_zero(word); }
#else
PAULIUM_INLINE constexpr unsigned count_bits(Word word) {
  return static_cast<unsigned>(__builtin_popcountll(word));
}
PAULIUM_INLINE constexpr unsigned parity(Word word) {
  return static_cast<unsigned>(__builtin_parityll(word));
}
PAULIUM_INLINE constexpr unsigned lowest_bit(Word word) {
  return static_cast<unsigned>(__builtin_ctzll(word));
}
#endif

/// Two strings anticommute when `swap_halves(a) & b` has odd parity over all their words.
PAULIUM_INLINE constexpr Word swap_halves(Word word) { return word << 32 | word >> 32; }

/// One bit, in the low half, for each Y.
PAULIUM_INLINE constexpr Word y_bits(Word word) { return word & word >> 32; }

/// One bit, in the low half, for each letter other than I.
PAULIUM_INLINE constexpr Word occupied_bits(Word word) { return (word | word >> 32) & kLowHalf; }

/// This word's share of k, modulo 4, in a·b = i^k (a ^ b). It follows from Y = iXZ.
PAULIUM_INLINE constexpr unsigned product_phase(Word a, Word b) {
  return count_bits(y_bits(a)) + count_bits(y_bits(b)) - count_bits(y_bits(a ^ b)) +
         2 * count_bits(a >> 32 & b);
}

/// Folds `word` into a running hash. The high bits of the result are the well-mixed ones.
PAULIUM_INLINE constexpr Word mix(Word hash, Word word) {
  const Word product = (hash ^ word ^ (word >> 29)) * 0x9E3779B97F4A7C15;
  return (product ^ (product >> 32)) * 0xD1B54A32D192ED03;
}

}  // namespace paulium
