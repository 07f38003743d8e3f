#pragma once

#include <deque>

#include "methods/estimate/method_ladder.hpp"

namespace paulium::engine {

/// The one with the least mean uncertainty, or null if none has run.
const MethodLadder* best_of(const std::deque<MethodLadder>& ladders);

/// Whether their intervals for some number do not meet.
bool contradicts(const MethodLadder& other, const MethodLadder& best);

/// Sets the numbers and the error figures from the best ladder, and their uncertainties from all.
void give_verdict(const Question& question, const std::deque<MethodLadder>& ladders,
                  Estimate& estimate);

}  // namespace paulium::engine
