#pragma once

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

PAULIUM_PORTABLE double as_double(Word word) { return __builtin_bit_cast(double, word); }
/// Stores -0 as +0, so that equal sums have equal bits.
PAULIUM_PORTABLE Word as_word(double value) { return __builtin_bit_cast(Word, value + 0.0); }

/// A number with its sign flipped if `flip` is odd.
PAULIUM_PORTABLE double signed_value(double value, unsigned flip) {
  return as_double(__builtin_bit_cast(Word, value) ^ Word{flip} << 63);
}

/// A `Simd` type of one lane. Kernels for every instruction set use it for single terms.
struct ScalarLanes {
  using Batch = double;
  using Mask = bool;
  static constexpr unsigned kWidth = 1;

  PAULIUM_PORTABLE static Batch load(const double* from) { return *from; }
  PAULIUM_PORTABLE static void store(double* to, Batch batch) { *to = batch; }
  PAULIUM_PORTABLE static Batch abs(Batch batch) { return __builtin_fabs(batch); }
  PAULIUM_PORTABLE static Batch max(Batch a, Batch b) { return a > b ? a : b; }
  PAULIUM_PORTABLE static Batch sqrt(Batch batch) { return __builtin_sqrt(batch); }
  PAULIUM_PORTABLE static Batch add_square(Batch sum, Batch batch) { return sum + batch * batch; }
  // By masks, because whether a term survives is not predictable.
  PAULIUM_PORTABLE static Batch select(Mask mask, Batch yes, Batch no) {
    const Word all = Word{0} - static_cast<Word>(mask);
    return as_double((__builtin_bit_cast(Word, yes) & all) | (__builtin_bit_cast(Word, no) & ~all));
  }
  PAULIUM_PORTABLE static Batch where(Mask mask, Batch batch) { return select(mask, batch, 0); }
  PAULIUM_PORTABLE static Batch unless(Mask mask, Batch batch) { return select(mask, 0, batch); }
  PAULIUM_PORTABLE static unsigned bits(Mask mask) { return static_cast<unsigned>(mask); }
};

}  // namespace paulium::engine
