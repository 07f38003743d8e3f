#include "rules/string_tests.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace paulium::engine {

StringTests::StringTests(const FloorSettings& floors, Judge all, const Layout& layout, double unit)
    : weighs(floors.max_weight != SIZE_MAX || floors.decay < 1),
      samples(floors.seed.has_value()),
      judge(std::move(all)),
      settings_(floors) {
  settings_.threshold *= unit;
  if (weighs) weigher = Weigher(floors.weight, layout);
  if (floors.seed) sampler = Sampler(*floors.seed, layout);
  floors_.resize(weighs ? 64 * layout.words() + 1 : 1);
  for (std::size_t weight = 0; weight < floors_.size(); ++weight)
    floors_[weight] = compute_floor(weight);
  // With a margin for rounding.
  shares_.assign(floors_.size(), 1 - 1e-9);
  for (std::size_t change = 1; change < shares_.size(); ++change)
    shares_[change] = shares_[change - 1] * floors.decay;
}

double StringTests::compute_floor(std::size_t weight) const {
  if (weight > settings_.max_weight) return INFINITY;
  // By squaring, which rounds alike on every machine.
  double power = 1;
  for (double factor = settings_.decay; weight > 0 && settings_.decay < 1; weight /= 2) {
    if (weight % 2 == 1) power *= factor;
    factor *= factor;
  }
  return std::max(settings_.threshold / power, std::numeric_limits<double>::denorm_min());
}

}  // namespace paulium::engine
