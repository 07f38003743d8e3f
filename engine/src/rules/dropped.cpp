#include "rules/dropped.hpp"

#include <cmath>

namespace paulium::engine {
namespace {

constexpr double kTinyBelow = 0x1p-480;
constexpr double kHugeAbove = 0x1p480;
/// Takes a tiny size up, or by division a huge one down, to where its square is a double.
constexpr double kLift = 0x1p600;

}  // namespace

Dropped::Dropped(double sum, double norm) : parts_{sum} { add_square(norm, 1); }

void Dropped::add(double size, double copies) {
  parts_[0] += copies * size;
  add_square(size, copies);
}

void Dropped::add_square(double size, double copies) {
  const std::size_t part = size < kTinyBelow ? 1 : size > kHugeAbove ? 3 : 2;
  size *= part == 1 ? kLift : part == 3 ? 1 / kLift : 1;
  parts_[part] += copies * size * size;
}

void Dropped::add(const Dropped& other) {
  for (std::size_t k = 0; k < parts_.size(); ++k) parts_[k] += other.parts_[k];
}

double Dropped::norm() const {
  return std::hypot(std::hypot(std::sqrt(parts_[1]) / kLift, std::sqrt(parts_[2])),
                    std::sqrt(parts_[3]) * kLift);
}

}  // namespace paulium::engine
