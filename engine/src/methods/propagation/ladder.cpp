#include "methods/propagation/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "paulium/algebra/bad_argument.hpp"

namespace paulium::engine {

void check_thresholds(std::span<const double> thresholds) {
  if (thresholds.empty()) throw BadArgument("thresholds", " must not be empty");
  if (std::any_of(thresholds.begin(), thresholds.end(),
                  [](double t) { return !std::isfinite(t) || t < 0; })) {
    throw BadArgument("thresholds", " must be finite numbers, 0 or more, and not NaN");
  }
}

std::vector<std::size_t> rising(std::span<const double> thresholds) {
  std::vector<std::size_t> rungs(thresholds.size());
  std::iota(rungs.begin(), rungs.end(), 0);
  const auto threshold = [&](std::size_t rung) { return thresholds[rung]; };
  std::stable_sort(rungs.begin(), rungs.end(),
                   [&](auto a, auto b) { return threshold(a) < threshold(b); });
  rungs.erase(std::unique(rungs.begin(), rungs.end(),
                          [&](auto a, auto b) { return threshold(a) == threshold(b); }),
              rungs.end());
  return rungs;
}

}  // namespace paulium::engine
