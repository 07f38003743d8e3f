#include "runtime/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

void ExactSum::carry() {
  for (std::size_t k = 0; k + 1 < kDigits; ++k) {
    digits_[k + 1] += digits_[k] >> 32;
    digits_[k] &= 0xFFFFFFFF;
  }
  additions_ = 0;
}

void ExactSum::add(ExactSum other) {
  other.carry();
  for (std::size_t k = 0; k < digits_.size(); ++k) digits_[k] += other.digits_[k];
  carry();
}

void ExactSum::add_other_ranks(const Comm& comm) {
  carry();
  transport::all_reduce(comm, digits_, transport::Reduction::sum);
  carry();
}

double ExactSum::value() const {
  ExactSum size = *this;
  size.carry();
  const bool negative = size.digits_[kDigits - 1] < 0;
  if (negative) {
    for (std::size_t k = 0; k < kDigits; ++k) size.digits_[k] = -size.digits_[k];
    size.carry();
  }
  std::size_t top = kDigits - 1;
  while (top > 2 && size.digits_[top] == 0) --top;
  // Three digits hold more than a double. A sticky bit for the rest makes the rounding right.
  unsigned __int128 leading = 0;
  for (std::size_t k = 0; k < 3; ++k) leading = leading << 32 | size.digits_[top - k];
  for (std::size_t k = 0; k + 2 < top; ++k) leading |= size.digits_[k] != 0 ? 1 : 0;
  constexpr int kLowestExponent = -1074;
  const double result =
      std::ldexp(static_cast<double>(leading), 32 * static_cast<int>(top - 2) + kLowestExponent);
  if (digits_.back() != 0 || std::isinf(result)) {
    throw std::overflow_error("the result is past the range of a double");
  }
  return negative ? -result : result;
}

Complex ExactComplexSum::on_all_ranks(const Comm& comm) const {
  ExactComplexSum sum = *this;
  sum.re.add_other_ranks(comm);
  sum.im.add_other_ranks(comm);
  return {sum.re.value(), sum.im.value()};
}

Complex total(const Run& run, PerWorker<ExactComplexSum>& parts) {
  ExactComplexSum sum;
  parts.for_each([&](const ExactComplexSum& part) { sum.add(part); });
  return sum.on_all_ranks(run.comm());
}

}  // namespace paulium::engine
