// What truncation has removed: the sum of the sizes, and the root of the sum of their squares.
#pragma once

#include <array>

#include "paulium/algebra/words.hpp"
#include "paulium/transport/comm.hpp"

namespace paulium::engine {

/// It holds sizes of any scale, though their squares pass the range of a double.
class Dropped {
 public:
  Dropped() = default;
  Dropped(double sum, double norm);

  void add(double size, double copies = 1);
  void add(const Dropped& other);
  /// Collective.
  Dropped on_all_ranks(const Comm& comm) const;

  double sum() const { return parts_[0]; }
  double norm() const;

 private:
  void add_square(double size, double copies);

  /// The sum. Then the squares of tiny, ordinary and huge sizes, each in a unit of its own.
  std::array<double, 4> parts_{};
};

/// A kernel's own count, with no branch. It squares sizes in the unit of the operator.
struct Tally {
  /// One over that unit.
  double scale = 1;
  double sum = 0;
  double squares = 0;

  PAULIUM_INLINE void add(double size) {
    sum += size;
    squares += (scale * size) * (scale * size);
  }
  PAULIUM_INLINE void add(const Tally& other) {
    sum += other.sum;
    squares += other.squares;
  }
  /// Where the sizes are too far from the unit to be squared, their sum stands in for their norm.
  Dropped total() const;
};

}  // namespace paulium::engine
