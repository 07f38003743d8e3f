#pragma once

#include <functional>

#include "products/superoperator.hpp"

namespace paulium::engine {

/// Applies a run's options to the results of products, and counts what that drops.
class Truncation {
 public:
  /// With `orbits`, a dropped row counts for all the strings of its orbit.
  explicit Truncation(Crew& crew, const Orbits* orbits = nullptr) : crew_(crew), orbits_(orbits) {}

  /// For `add_images`: drops rows under `threshold` as soon as they are merged, and keeps the rows
  /// within their share of `max_memory`.
  std::function<void(Terms&)> early_cut(double threshold);

  /// Collective. Cuts a draft and makes it a sum. The threshold and the error figures apply to the
  /// coefficients divided by `unit`.
  PauliSum finish(Draft draft, Width width, double unit = 1);

  /// Collective. Likewise for a sum.
  PauliSum operator()(const PauliSum& sum, double unit = 1);

 private:
  template <class Keep>
  void retain(Terms& terms, std::size_t first_block, Keep keep);

  Crew& crew_;
  const Orbits* orbits_;
  /// Of the draft under way, before its unit is known.
  Dropped dropped_;
  double floor_ = 0;
  std::size_t blocks_cut_ = 0;
};

}  // namespace paulium::engine
