#include "kernels/instantiate.hpp"
#include "simd/xsimd_lanes.hpp"

namespace paulium::engine {
namespace {

struct Neon : XsimdLanes<xsimd::neon64> {
  struct Flip {
    uint64x2_t swapped;
  };
  static unsigned bits(Mask mask) {
    const uint64x2_t weights = {1, 2};
    return static_cast<unsigned>(vaddvq_u64(vandq_u64(mask, weights)));
  }
  static Flip make_flip(unsigned distance) { return {vdupq_n_u64(Word{0} - distance)}; }
  static Batch flip(Batch batch, Flip by) {
    return vbslq_f64(by.swapped, vextq_f64(batch, batch, 1), batch);
  }
};

}  // namespace

constinit const Kernels kNeonKernels = instantiate<Neon>("neon");

}  // namespace paulium::engine
