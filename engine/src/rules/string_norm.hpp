#pragma once

#include <cmath>

#include "simd/scalar_lanes.hpp"

namespace paulium::engine {

/// A bound on the operator norm of what a string stands for. It is 1 in the Pauli basis. In the
/// centered basis it has one factor for each Z, and another for each X or Y.
class StringNorm {
 public:
  StringNorm() = default;
  /// Both are at least 1.
  StringNorm(double of_z, double of_others) : z_(exponent(of_z)), others_(exponent(of_others)) {}

  bool is_one() const { return z_ == 0 && others_ == 0; }

  PAULIUM_INLINE double operator()(const Word* string, std::size_t words) const {
    Word sum = 0;
    for (std::size_t w = 0; w < words; ++w) {
      sum += others_ * count_bits(string[w] & kLowHalf) +
             z_ * count_bits(string[w] >> 32 & ~string[w]);
    }
    // The fraction f of the exponent lands in the mantissa, and 1 + f is at least 2^f.
    constexpr Word kMost = Word{1000} << kFractionBits;
    return as_double((Word{1023} << 52) + ((sum < kMost ? sum : kMost) << (52 - kFractionBits)));
  }

 private:
  static constexpr int kFractionBits = 16;

  static Word exponent(double factor) {
    return static_cast<Word>(std::ceil(std::ldexp(std::log2(factor), kFractionBits)));
  }

  Word z_ = 0;
  Word others_ = 0;
};

}  // namespace paulium::engine
