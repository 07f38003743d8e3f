#include "kernels/targets/instantiate.hpp"
#include "simd/xsimd_lanes.hpp"

namespace paulium::engine {
namespace {

struct Neon : XsimdLanes<xsimd::neon64> {
  static unsigned bits(Mask mask) {
    const uint64x2_t weights = {1, 2};
    return static_cast<unsigned>(vaddvq_u64(vandq_u64(mask, weights)));
  }
};

}  // namespace

constinit const Kernels kNeonKernels = instantiate<Neon>("neon");

}  // namespace paulium::engine
