// What truncation has removed: the sum of the sizes, and the root of the sum of their squares.
#pragma once

#include <array>

namespace paulium::engine {

/// It holds sizes of any scale, though their squares pass the range of a double.
class Dropped {
 public:
  Dropped() = default;
  Dropped(double sum, double norm);

  void add(double size, double copies = 1);
  void add(const Dropped& other);
  /// For what later gates can make of the dropped terms. The norm stays as it is.
  void magnify_sum(double gain) { parts_[0] = parts_[0] > 0 ? gain * parts_[0] : 0; }
  /// Those of several counts add up, one by one.
  std::array<double, 4>& parts() { return parts_; }

  double sum() const { return parts_[0]; }
  double norm() const;

 private:
  void add_square(double size, double copies);

  /// The sum. Then the squares of tiny, ordinary and huge sizes, each in a unit of its own.
  std::array<double, 4> parts_{};
};

}  // namespace paulium::engine
