#include "kernels/targets/instantiate.hpp"
#include "simd/x86_lanes.hpp"

namespace paulium::engine {
namespace {

struct Avx2 : X86Lanes<xsimd::fma3<xsimd::avx2>> {
  static unsigned bits(Mask mask) { return _mm256_movemask_pd(mask); }
};

}  // namespace

constinit const Kernels kAvx2Kernels = instantiate<Avx2>("avx2");

}  // namespace paulium::engine
