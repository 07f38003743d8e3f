#include "kernels/targets/instantiate.hpp"
#include "simd/x86_lanes.hpp"

namespace paulium::engine {
namespace {

struct Avx512 : X86Lanes<xsimd::avx512dq> {
  static unsigned bits(Mask mask) { return mask.data; }
  static Batch add_square(Batch sum, Batch batch) { return _mm512_fmadd_pd(batch, batch, sum); }
  static Mask equal(Vector<Word, 8>::Type words, Word word) {
    return Mask(
        _mm512_cmpeq_epu64_mask(__m512i(words), _mm512_set1_epi64(static_cast<long long>(word))));
  }
  static Mask is_between_zero_and(double limit, Batch size) {
    return Mask(_mm512_mask_cmp_pd_mask((size > Batch(0.0)).data, size, Batch(limit), _CMP_LT_OQ));
  }

  static unsigned list_bits(Word word, std::uint32_t first, std::uint32_t* to) {
    const Vector<std::uint32_t, 16>::Type places{0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
#pragma GCC unroll 4
    for (unsigned bit = 0; bit < 64; bit += 16) {
      _mm512_storeu_si512(
          to + count_bits(word & ((Word{1} << bit) - 1)),
          _mm512_maskz_compress_epi32(word >> bit, __m512i(places + (first + bit))));
    }
    return count_bits(word);
  }
  /// A shift of 32 or more gives 0.
  static auto one_shifted(Vector<std::uint32_t, 16>::Type shifts) {
    return decltype(shifts)(_mm512_sllv_epi32(_mm512_set1_epi32(1), __m512i(shifts)));
  }
  template <class Bits>
  static unsigned least_among(const std::uint16_t* from, std::size_t parts, Bits mask) {
    __m512i all = _mm512_set1_epi32(-1);
    for (std::size_t part = 0; part < parts; ++part)
      all = _mm512_mask_min_epu16(all, mask(part), all, _mm512_loadu_si512(from + 32 * part));
    const __m256i half =
        _mm256_min_epu16(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64(all, 1));
    const __m128i eight =
        _mm_min_epu16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return _mm_extract_epi16(_mm_minpos_epu16(eight), 0);
  }
  static unsigned equal_of_32(const std::uint16_t* from, unsigned number) {
    return _mm512_cmpeq_epu16_mask(_mm512_loadu_si512(from),
                                   _mm512_set1_epi16(static_cast<std::int16_t>(number)));
  }
};

}  // namespace

constinit const Kernels kAvx512Kernels = instantiate<Avx512>("avx512");

}  // namespace paulium::engine
