#pragma once

#include <array>
#include <cstdint>

#include "paulium/algebra/labels.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// Adds doubles without rounding, so that the total does not depend on their order. It is a
/// fixed-point number wide enough for any double, in digits of 32 bits with room for carries.
class ExactSum {
 public:
  static constexpr std::size_t kDigits = 68;
  /// The last entry counts the infinities and NaNs that were added.
  using Digits = std::array<std::int64_t, kDigits + 1>;
  /// So many numbers can be added to digits before they must carry.
  static constexpr std::uint32_t kCarryEvery = 1U << 30;

  /// Calls `add(k, amount)` for what a number adds to each digit.
  template <class Add>
  PAULIUM_PORTABLE static void split(double value, Add add) {
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    const unsigned exponent = bits >> 52 & 0x7FF;
    if (exponent == 0x7FF) add(kDigits, 1);
    const std::uint64_t mantissa =
        (bits & ((std::uint64_t{1} << 52) - 1)) | (exponent > 0 ? std::uint64_t{1} << 52 : 0);
    const unsigned place = exponent > 0 ? exponent - 1 : 0;
    const auto shifted = static_cast<unsigned __int128>(mantissa) << (place % 32);
    const std::int64_t sign = 1 - 2 * static_cast<std::int64_t>(bits >> 63);
    for (unsigned k = 0; k < 3; ++k)
      add(place / 32 + k, sign * static_cast<std::uint32_t>(shifted >> (32 * k)));
  }

  ExactSum() = default;
  explicit ExactSum(const Digits& digits) : digits_(digits) { carry(); }

  void add(double value) {
    split(value, [&](std::size_t k, std::int64_t amount) { digits_[k] += amount; });
    if (++additions_ == kCarryEvery) carry();
  }

  void add(ExactSum other);
  /// Collective.
  void add_other_ranks(const Comm& comm);
  /// Rounded to nearest. Throws std::overflow_error past the range of a double.
  double value() const;

 private:
  void carry();

  Digits digits_{};
  std::uint32_t additions_ = 0;
};

struct ExactComplexSum {
  void add(Complex value) {
    re.add(value.real());
    if (value.imag() != 0) im.add(value.imag());
  }
  void add(const ExactComplexSum& other) {
    re.add(other.re);
    im.add(other.im);
  }
  /// Collective.
  Complex on_all_ranks(const Comm& comm) const;

  ExactSum re;
  ExactSum im;
};

/// Collective. The total over workers and ranks.
Complex total(const Run& run, PerWorker<ExactComplexSum>& parts);

}  // namespace paulium::engine
