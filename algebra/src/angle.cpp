#include "paulium/algebra/angle.hpp"

namespace paulium {

Angle Angle::bound(const Values& values) const {
  Angle result(constant);
  for (const auto& [name, factor] : multiples) {
    if (const auto found = values.find(name); found != values.end()) {
      result.constant += factor * found->second;
    } else {
      result.multiples.emplace_back(name, factor);
    }
  }
  return result;
}

Angle operator+(const Angle& a, const Angle& b) {
  Values factors(a.multiples.begin(), a.multiples.end());
  for (const auto& [name, factor] : b.multiples) factors[name] += factor;
  Angle sum(a.constant + b.constant);
  sum.multiples.assign(factors.begin(), factors.end());
  return sum;
}

Angle operator*(double factor, Angle angle) {
  angle.constant = factor * angle.constant + 0.0;
  for (auto& multiple : angle.multiples) multiple.second *= factor;
  return angle;
}

}  // namespace paulium
