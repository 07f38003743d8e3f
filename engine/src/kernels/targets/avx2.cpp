#include "kernels/targets/instantiate.hpp"
#include "simd/x86_lanes.hpp"

namespace paulium::engine {
namespace {

struct Avx2 : X86Lanes<xsimd::fma3<xsimd::avx2>> {
  static unsigned bits(Mask mask) { return _mm256_movemask_pd(mask); }
  /// A shift of 32 or more gives 0.
  static auto one_shifted(Vector<std::uint32_t, 8>::Type shifts) {
    return decltype(shifts)(_mm256_sllv_epi32(_mm256_set1_epi32(1), __m256i(shifts)));
  }
};

}  // namespace

constinit const Kernels kAvx2Kernels = instantiate<Avx2>("avx2");

}  // namespace paulium::engine
