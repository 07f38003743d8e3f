#pragma once

#include <optional>
#include <vector>

#include "paulium/algebra/circuit.hpp"

namespace paulium::engine {

/// The same circuit with its Cliffords pushed to the end, so that cx, rz, cx is one rotation again.
/// It gives nothing if there are none, if one would have to pass a channel, or if those at the end
/// would entangle.
std::optional<std::vector<Gate>> with_cliffords_last(const Circuit& circuit);

}  // namespace paulium::engine
