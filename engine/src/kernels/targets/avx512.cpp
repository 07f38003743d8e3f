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
};

}  // namespace

constinit const Kernels kAvx512Kernels = instantiate<Avx512>("avx512");

}  // namespace paulium::engine
