#pragma once

#include "paulium/engine/pauli_sum.hpp"

namespace paulium::engine {

/// An operand that must be Hermitian, without the imaginary parts that rounding has left in it.
/// Throws std::invalid_argument, with `name` and a term, for a larger one. Collective if it is
/// spread.
PauliSum as_hermitian(const PauliSum& op, const char* name);

}  // namespace paulium::engine
