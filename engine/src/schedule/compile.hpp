// From a circuit to operations. They depend on the circuit and these settings alone.
#pragma once

#include "paulium/algebra/circuit.hpp"
#include "rules/string_rule.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

struct CompileSettings {
  bool heisenberg = true;
  bool reorder = true;
  /// Cliffords that the truncation can see are applied where they stand.
  StringProperty reads = StringProperty::nothing;
  /// Every rotation stays an operation, even at a Clifford's angle, and Cliffords have inverses.
  bool for_gradient = false;
  /// Rotations with parameters stay operations, and have the sine and cosine of their constants.
  bool for_surrogate = false;
  /// Cliffords are held back to the end, even where that makes generators heavier.
  bool holds_frame = false;
  /// A larger program is refused with OutOfMemory. It is a share of `max_memory`.
  std::optional<std::size_t> most_bytes{};
};

/// Throws std::invalid_argument if the circuit has parameters.
void require_bound(const Circuit& circuit);

/// Only for a surrogate may the circuit have parameters.
Operations compile(const Circuit& circuit, const CompileSettings& settings);

/// The same for some of the gates of a circuit that has been checked.
Operations compile(std::span<const Gate> gates, const CompileSettings& settings);

/// Moves operations that commute past each other to form layers, unless that saves few stages.
void reorder(Operations& operations);

}  // namespace paulium::engine
