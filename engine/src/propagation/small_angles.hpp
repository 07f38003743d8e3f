// A rotation by θ makes branches of θ times a term's size. One that is under the threshold is
// dropped however often the rotation is repeated, so a threshold must fall with the time step.
#pragma once

#include <cstddef>

#include "paulium/algebra/circuit.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

/// For `Stats::suggested_threshold`. `largest` is the operator's largest coefficient.
double suggest_threshold(const Circuit& circuit, double largest, double threshold,
                         double error_bound, std::size_t repeats = 1);

/// The most gates over which one branch grows: the repeats of a rotation, up to those that make a
/// radian. A branch that each of them drops would have reached that many times the threshold.
double build_up(const Program& program);

}  // namespace paulium::engine
