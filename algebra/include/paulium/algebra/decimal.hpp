#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace paulium {

struct Decimal {
  /// The characters that it takes up: 0 if there is no number.
  std::size_t length = 0;
  /// Empty if the number is too large for a double, or so small that it would become zero.
  std::optional<double> value{};
};

/// The number that a text starts with, in any locale: "-1.5e3", "inf" or "nan", with no plus sign.
/// It stands in for std::from_chars, which Apple's library has only for integers.
Decimal leading_decimal(std::string_view text);

}  // namespace paulium
