#include "paulium/algebra/decimal.hpp"

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace paulium {
namespace {

/// How much of the text could be one number. It ends before the blanks, the plus sign and the "0x"
/// that strtod would also take, and at the sign of a next term.
std::size_t longest_number(std::string_view text) {
  constexpr std::string_view kParts = "0123456789.eEinftyaINFTYA";
  std::size_t end = text.starts_with('-') ? 1 : 0;
  for (; end < text.size(); ++end) {
    const bool in_exponent = end > 0 && (text[end - 1] == 'e' || text[end - 1] == 'E');
    const bool is_sign = text[end] == '+' || text[end] == '-';
    if (is_sign ? !in_exponent : kParts.find(text[end]) == std::string_view::npos) break;
  }
  return end;
}

}  // namespace

Decimal leading_decimal(std::string_view text) {
  static const auto kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string digits(text.substr(0, longest_number(text)));
  char* end = nullptr;
  errno = 0;
  const double value = strtod_l(digits.c_str(), &end, kPlain);
  const auto length = static_cast<std::size_t>(end - digits.c_str());
  const bool is_lost = errno == ERANGE && (value == 0 || std::isinf(value));
  if (length == 0 || is_lost) return {length};
  return {length, value};
}

}  // namespace paulium
