#pragma once

#include <string>
#include <vector>

namespace paulium {

std::string version();

/// The kernels that this CPU can run, slowest first.
std::vector<std::string> simd_levels();

/// The kernels that a call would use now: the fastest, or the best that PAULIUM_SIMD allows.
std::string simd_level();

}  // namespace paulium
