#include "methods/echo/seeds.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

namespace paulium::engine {

Pooled pooled(std::span<const Quotient> seeds, bool exact) {
  Quotient sum{0, 0};
  std::size_t survivors = 0;
  for (const Quotient& seed : seeds) {
    sum = {sum.above + seed.above, sum.below + seed.below};
    survivors += seed.below > 0 ? 1 : 0;
  }
  if (survivors == 0) return {NAN, INFINITY};
  const Complex value = sum.above / sum.below;
  if (exact || survivors == 1) return {value, exact ? 0 : INFINITY};
  double squares = 0;
  for (const Quotient& seed : seeds) squares += std::norm(seed.above - value * seed.below);
  const auto count = static_cast<double>(survivors);
  return {value, std::sqrt(squares * count / (count - 1)) / sum.below};
}

void check_sampled_call(const char* call, const PauliSum& op, std::size_t seeds,
                        const Options& options) {
  constexpr std::size_t kMostSeeds = 1'000'000;
  check_options(call, with_seed(options, 0));
  if (op.size() == 0) throw BadArgument("op", " is the empty sum, so it cannot be normalised");
  if (seeds == 0 || seeds > kMostSeeds)
    throw BadArgument("seeds", " must be from 1 to " + std::to_string(kMostSeeds));
}

Options with_seed(Options options, std::size_t number) {
  options.sample = true;
  options.seed += number;
  return options;
}

}  // namespace paulium::engine
