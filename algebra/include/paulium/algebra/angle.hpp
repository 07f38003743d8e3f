#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace paulium {

/// Numbers by the name of their parameter.
using Values = std::map<std::string, double>;

/// A constant plus multiples of named parameters.
struct Angle {
  Angle(double number = 0) : constant(number) {}

  double constant;
  /// In rising order of name, and none twice.
  std::vector<std::pair<std::string, double>> multiples{};

  /// With the parameters that `values` names replaced by their numbers.
  Angle bound(const Values& values) const;
  bool operator==(const Angle&) const = default;
};

/// A named angle, to be fixed by `Circuit::bind`.
struct Parameter : Angle {
  explicit Parameter(std::string name) { multiples.emplace_back(std::move(name), 1); }
};

Angle operator+(const Angle& a, const Angle& b);
Angle operator*(double factor, Angle angle);
inline Angle operator*(const Angle& angle, double factor) { return factor * angle; }
inline Angle operator/(const Angle& angle, double divisor) { return 1 / divisor * angle; }
inline Angle operator-(const Angle& angle) { return -1.0 * angle; }
inline Angle operator-(const Angle& a, const Angle& b) { return a + -b; }

}  // namespace paulium
