#include "paulium/algebra/decimal.hpp"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string_view>

namespace paulium::test {

TEST(LeadingDecimal, ReadsBackEveryDoubleThatIsPrintedInFull) {
  std::mt19937_64 random(1);
  for (int k = 0; k < 20'000; ++k) {
    // Every other one is subnormal.
    const auto value = std::bit_cast<double>(random() >> (k % 2 * 12));
    if (!std::isfinite(value)) continue;
    std::array<char, 40> text{};
    const int length = std::snprintf(text.data(), text.size(), "%.17g-1", value);
    const Decimal found = leading_decimal(text.data());
    ASSERT_EQ(found.value, value) << text.data();
    ASSERT_EQ(found.length, static_cast<std::size_t>(length - 2)) << text.data();
  }
}

TEST(LeadingDecimal, EndsWhereTheNumberDoes) {
  struct Case {
    std::string_view text;
    std::size_t length;
  };
  for (const auto [text, length] :
       {Case{"", 0}, Case{"+1", 0}, Case{" 1", 0}, Case{"-", 0}, Case{".", 0}, Case{"IYI", 0},
        Case{"0x10", 1}, Case{"2YY", 1}, Case{"1e", 1}, Case{"1e+Z0", 1}, Case{"1,5", 1},
        Case{".5e+3+2", 5}, Case{"-inf", 4}, Case{"NaN Z0", 3},
        Case{std::string_view("1234").substr(0, 2), 2}}) {
    EXPECT_EQ(leading_decimal(text).length, length) << text;
    EXPECT_EQ(leading_decimal(text).value.has_value(), length > 0) << text;
  }
}

TEST(LeadingDecimal, GivesNoValuePastTheRangeOfADouble) {
  for (const std::string_view text : {"1e309", "-1e309", "1e-400"}) {
    EXPECT_EQ(leading_decimal(text).length, text.size());
    EXPECT_FALSE(leading_decimal(text).value) << text;
  }
  EXPECT_EQ(leading_decimal("0e-400").value, 0.0);
}

}  // namespace paulium::test
