#pragma once

#include <cmath>

#include "simd/scalar_lanes.hpp"

namespace paulium::engine {

/// What a dropped term's size is multiplied by in the error figures. Both are 1 in the Pauli basis.
template <class Number>
struct ErrorFactors {
  /// A bound on the operator norm of what its string stands for.
  Number bound;
  /// Undoes the discount that its weight gives for each letter. In a state such as GHZ a long
  /// string has its full value, and the loss of one must show in `discarded_norm`.
  Number undiscounted;
};

/// Finds those for a string, from a factor for each of its letters.
class StringNorm {
 public:
  StringNorm() = default;
  /// The norms of a Z and of the other letters, which are at least 1, and the discount.
  StringNorm(double of_z, double of_others, double discount)
      : z_(exponent(of_z)), others_(exponent(of_others)), discount_(exponent(1 / discount)) {}

  bool is_one() const { return z_ == 0 && others_ == 0; }

  PAULIUM_INLINE ErrorFactors<double> operator()(const Word* string, std::size_t words) const {
    Word zs = 0;
    Word others = 0;
    for (std::size_t w = 0; w < words; ++w) {
      zs += count_bits(string[w] >> 32 & ~string[w]);
      others += count_bits(string[w] & kLowHalf);
    }
    return {power(z_ * zs + others_ * others), power(discount_ * (zs + others))};
  }

 private:
  static constexpr int kFractionBits = 16;

  static Word exponent(double factor) {
    return static_cast<Word>(std::ceil(std::ldexp(std::log2(factor), kFractionBits)));
  }

  /// Up to 6% too large: the exponent's fraction f lands in the mantissa, and 1 + f is at least
  /// 2^f.
  PAULIUM_INLINE static double power(Word exponent) {
    constexpr Word kMost = Word{1000} << kFractionBits;
    return as_double((Word{1023} << 52) +
                     ((exponent < kMost ? exponent : kMost) << (52 - kFractionBits)));
  }

  Word z_ = 0;
  Word others_ = 0;
  Word discount_ = 0;
};

}  // namespace paulium::engine
