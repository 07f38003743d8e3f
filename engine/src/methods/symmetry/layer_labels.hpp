#pragma once

#include <span>

#include "paulium/algebra/gate.hpp"
#include "schedule/layer.hpp"

namespace paulium::engine {

/// What these gates conserve. They commute, or are all on single qubits.
Layer layer_of(std::span<const Gate* const> gates, std::size_t qubits);

}  // namespace paulium::engine
