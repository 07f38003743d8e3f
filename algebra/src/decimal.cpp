#include "paulium/algebra/decimal.hpp"

#include <cmath>

#include <fast_float/fast_float.h>

namespace paulium {

Decimal leading_decimal(std::string_view text) {
  double value = 0;
  const char* const end = fast_float::from_chars(text.data(), text.data() + text.size(), value).ptr;
  const std::string_view number(text.data(), static_cast<std::size_t>(end - text.data()));
  // Older versions of the library report no error for a number past the range.
  const bool is_not_zero = number.find_first_of("123456789") < number.find_first_of("eE");
  if (number.empty() || (is_not_zero && (value == 0 || std::isinf(value)))) return {number.size()};
  return {number.size(), value};
}

}  // namespace paulium
