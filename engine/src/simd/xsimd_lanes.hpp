#pragma once

#include <cstddef>

#include <xsimd/xsimd.hpp>

#include "simd/word_lanes.hpp"

namespace paulium::engine {

/// The part of a `Simd` type that xsimd provides. Each instruction set adds what it lacks:
///
///   bits(mask)         one bit for each lane
///   checksum(sum, w)   optional: folds a word into a linear hash in one instruction
///
/// It may also have faster forms of `equal`, `is_between_zero_and`, `extract` and `bits_of_eight`:
/// see `WordLanes`, and `CostLanes` too.
template <class Arch>
struct XsimdLanes {
  using Batch = xsimd::batch<double, Arch>;
  using Mask = xsimd::batch_bool<double, Arch>;
  static constexpr unsigned kWidth = Batch::size;

  PAULIUM_INLINE static Batch load(const double* from) { return Batch::load_aligned(from); }
  PAULIUM_INLINE static void store(double* to, Batch batch) { batch.store_aligned(to); }
  PAULIUM_INLINE static Batch abs(Batch batch) { return xsimd::abs(batch); }
  PAULIUM_INLINE static Batch max(Batch a, Batch b) { return xsimd::max(a, b); }
  PAULIUM_INLINE static Batch sqrt(Batch batch) { return xsimd::sqrt(batch); }
  /// It may be fused, so it is only for error figures.
  PAULIUM_INLINE static Batch add_square(Batch sum, Batch batch) {
    return xsimd::fma(batch, batch, sum);
  }
  PAULIUM_INLINE static Batch select(Mask mask, Batch yes, Batch no) {
    return xsimd::select(mask, yes, no);
  }
  /// These select between a batch and zero, in fewer instructions.
  PAULIUM_INLINE static Batch where(Mask mask, Batch batch) {
    if constexpr (sizeof(Mask) == sizeof(Batch)) return with_bits(batch, words(mask));
    return select(mask, batch, Batch(0.0));
  }
  PAULIUM_INLINE static Batch unless(Mask mask, Batch batch) {
    if constexpr (sizeof(Mask) == sizeof(Batch)) return with_bits(batch, ~words(mask));
    return select(mask, Batch(0.0), batch);
  }

 private:
  using Words = typename Vector<Word, kWidth>::Type;

  template <class Lanes>
  PAULIUM_INLINE static Words words(Lanes lanes) {
    return __builtin_bit_cast(Words, lanes);
  }
  PAULIUM_INLINE static Batch with_bits(Batch batch, Words bits) {
    return __builtin_bit_cast(Batch, words(batch) & bits);
  }
};

}  // namespace paulium::engine
