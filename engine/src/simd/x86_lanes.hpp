#pragma once

#include "simd/xsimd_lanes.hpp"

namespace paulium::engine {

/// The optional parts of a `Simd` type, which AVX2 and AVX-512 share.
template <class Arch>
struct X86Lanes : XsimdLanes<Arch> {
  PAULIUM_INLINE static Word checksum(Word sum, Word word) { return _mm_crc32_u64(sum, word); }
  PAULIUM_INLINE static Word extract(Word word, Word mask) { return _pext_u64(word, mask); }
  PAULIUM_INLINE static Word first_bit(Word word) { return _tzcnt_u64(word); }
  PAULIUM_INLINE static unsigned bits_of_eight(const std::uint32_t* from, unsigned bit) {
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    const __m256i left = _mm256_set1_epi32(static_cast<int>(31 - bit));
    return _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_sllv_epi32(all, left)));
  }
  PAULIUM_INLINE static unsigned least_of_eight(const std::uint16_t* from) {
    return _mm_extract_epi16(
        _mm_minpos_epu16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))), 0);
  }
  PAULIUM_INLINE static unsigned equal_of_eight(const std::uint16_t* from, unsigned number) {
    const __m128i same = _mm_cmpeq_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)),
                                         _mm_set1_epi16(static_cast<std::int16_t>(number)));
    return _mm_movemask_epi8(_mm_packs_epi16(same, _mm_setzero_si128()));
  }
};

}  // namespace paulium::engine
