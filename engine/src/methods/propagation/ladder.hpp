// What the calls that run a ladder of thresholds share.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace paulium::engine {

/// Throws std::invalid_argument.
void check_thresholds(std::span<const double> thresholds);

/// One rung for each distinct threshold, lowest first.
std::vector<std::size_t> rising(std::span<const double> thresholds);

}  // namespace paulium::engine
