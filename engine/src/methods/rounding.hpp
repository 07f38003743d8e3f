// For methods that choose their own limits, and must choose the same ones anywhere.
#pragma once

#include <cmath>

namespace paulium::engine {

/// Error figures are sums whose rounding follows the threads. No choice may see that.
inline double steady(double figure) {
  constexpr int kBits = 16;
  int exponent = 0;
  const double digits = std::round(std::ldexp(std::frexp(figure, &exponent), kBits));
  return figure == 0 ? 0 : std::ldexp(digits + 1, exponent - kBits);
}

/// Such a level is easy to read, and does not follow the rounding of a maths library.
inline double to_two_digits(double level) {
  if (level < 1e-290) return 0;
  const double power = std::floor(std::log10(level)) - 1;
  const double unit = std::pow(10.0, std::abs(power));
  return power < 0 ? std::round(level * unit) / unit : std::round(level / unit) * unit;
}

}  // namespace paulium::engine
