#include "rules/rule.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace paulium::engine {

Rule::Rule(double threshold, double scale, const StringTests* tests, RuleTraits traits)
    : threshold_(std::max(threshold, kLeastThreshold)),
      scale_(scale),
      tests_(tests),
      has_judge_(tests != nullptr && tests->judge),
      traits_(traits) {}

Rule Rule::in_unit(double unit) const {
  Rule scaled = *this;
  scaled.unit_ = unit;
  if (threshold_ == kLeastThreshold) return scaled;
  // The least size that is not under the threshold once it has been divided by the unit.
  double& least = scaled.threshold_ = threshold_ * unit;
  for (int ulps = 0; ulps < 2; ++ulps) {
    if (!drops(std::nextafter(least, 0) / unit)) least = std::nextafter(least, 0);
    if (drops(least / unit)) least = std::nextafter(least, INFINITY);
  }
  least = std::max(least, kLeastThreshold);
  return scaled;
}

double Rule::factor_for(const Word* string, double size) const {
  return tests_->judge(string, size / unit_);
}

bool Rule::rejects(const Word* string, std::size_t words, double size) const {
  return size < tests_->floor_of(string, words) || (has_judge_ && factor_for(string, size) == 0);
}

bool Rule::apply_to_any(Word* row, RowShape shape, Dropped& dropped, Word gates) const {
  return with_numbers(shape.numbers, [&]<Numbers N>() {
    std::array<double, doubles_in(N)> value{};
    read_numbers<N>(row + shape.words, value.data());
    const double size = size_of<N>(value.data());
    if (!std::isfinite(size) || (!has_tangent(N) && !drops(size) && tests_ == nullptr)) return true;
    Cut<N> cut(*this);
    const bool lives = cut(value.data(), threshold_) != 0 &&
                       (tests_ == nullptr || cut.judge(row, shape.words, value.data(), gates));
    write_numbers<N>(value.data(), row + shape.words);
    dropped.add(cut.counted());
    return lives;
  });
}

Dropped Tally::total() const {
  constexpr double kLeastSquares = 0x1p-960;
  const double sum = std::accumulate(sums, sums + kLanes, 0.0);
  const double square = std::accumulate(squares, squares + kLanes, 0.0);
  return {sum, std::isfinite(square) && square >= kLeastSquares ? std::sqrt(square) / scale : sum};
}

}  // namespace paulium::engine
