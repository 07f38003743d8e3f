// What `evolve` and `thermal` share of their arguments and results.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "paulium/engine/pauli_sum.hpp"

namespace paulium::engine {

inline void check_times(std::span<const double> times, const std::string& name, bool rising) {
  double previous = 0;
  for (const double time : times) {
    if (!std::isfinite(time)) throw BadArgument(name, " has an entry that is NaN or infinite");
    if (rising && time < std::exchange(previous, time)) {
      throw BadArgument(
          name, " must be 0 or more and in rising order, because dissipation cannot be undone");
    }
  }
}

inline Width width_of(Width width, std::span<const PauliSum> sums) {
  for (const PauliSum& sum : sums) width = common_width(width, sum.width());
  return width;
}

inline double largest_of(std::span<const double> figures) {
  double most = 0;
  for (const double figure : figures) most = std::max(most, std::abs(figure));
  return most;
}

}  // namespace paulium::engine
