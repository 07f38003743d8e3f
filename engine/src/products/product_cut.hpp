#pragma once

#include <functional>

#include "passes/cuts.hpp"
#include "products/superoperator.hpp"

namespace paulium::engine {

/// Applies a run's truncation to the results of products. Its methods are collective.
class ProductCut {
 public:
  /// With `orbits`, a dropped row counts for all the strings of its orbit.
  ProductCut(Run& run, Truncation& truncation, const Orbits* orbits = nullptr)
      : run_(run), truncation_(truncation), cuts_(run, truncation, orbits) {}

  /// For `add_images`: keeps the rows within their share of `max_memory`. If their unit is known to
  /// be 1, it also drops those under the threshold as soon as they are merged.
  std::function<void(Terms&)> while_merging(bool unit_is_one);

  /// Cuts the rows and makes them a sum. The rule and the error figures apply to the coefficients
  /// divided by `unit`.
  PauliSum finish(RawSum raw, Width width, double unit = 1);

  /// Likewise for a sum.
  PauliSum operator()(const PauliSum& sum, double unit = 1);
  /// Keeps at most this share of each rank's terms, for `max_memory`.
  PauliSum keep_share(const PauliSum& sum, double share);

 private:
  Run& run_;
  Truncation& truncation_;
  Cuts cuts_;
  /// Of the product under way.
  double threshold_ = 0;
  std::size_t blocks_cut_ = 0;
};

}  // namespace paulium::engine
