#include "kernels/instantiate.hpp"
#include "simd/x86_lanes.hpp"

namespace paulium::engine {
namespace {

struct Avx2 : X86Lanes<xsimd::fma3<xsimd::avx2>> {
  struct Flip {
    __m256i sources;
  };
  static unsigned bits(Mask mask) { return _mm256_movemask_pd(mask); }
  // AVX2 permutes by a variable pattern only in floats, so a lane is two of those.
  static Flip make_flip(unsigned distance) {
    return {_mm256_xor_si256(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                             _mm256_set1_epi32(static_cast<int>(2 * distance)))};
  }
  static Batch flip(Batch batch, Flip by) {
    return _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(batch), by.sources));
  }
};

}  // namespace

constinit const Kernels kAvx2Kernels = instantiate<Avx2>("avx2");

}  // namespace paulium::engine
