#pragma once

#include <cstdint>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// Bounds on the values that strings can have, from one step on (see loop/reach.hpp).
struct StepReach {
  /// A level is the top of a float's bits, rounded up.
  static constexpr unsigned kLevelShift = 22;
  PAULIUM_INLINE static std::uint8_t level_of(float bound) {
    return ((__builtin_bit_cast(std::uint32_t, bound) - 1) >> kLevelShift) + 1;
  }
  PAULIUM_INLINE double operator()(std::uint32_t flips) const {
    return __builtin_bit_cast(float, std::uint32_t{levels[flips & mask]} << kLevelShift);
  }

  const std::uint8_t* levels;
  std::uint32_t mask;
  /// The hash of what the step's generator flips.
  std::uint32_t generator;
};

}  // namespace paulium::engine
