// The strings of an excitation nearly cancel, so a sweep that follows each rotation's derivative
// holds many times the operator, and still cuts derivatives at the threshold over the angle. Where
// the state can see few of those strings, a surrogate at a far lower threshold costs less.
#pragma once

#include <optional>

#include "paulium/engine/propagate.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

/// Collective. All but `by_parameter`, or nothing if the job does not suit a recording, or that
/// does not fit in memory. `program` is the circuit's, compiled for a gradient.
std::optional<Gradient> recorded_gradient(const PauliSum& op, const Circuit& circuit,
                                          const Operations& program, const State& state,
                                          Options options);

}  // namespace paulium::engine
