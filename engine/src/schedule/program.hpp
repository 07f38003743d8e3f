// A circuit as the engine runs it. The program depends on the circuit and the options alone.
#pragma once

#include <cstdint>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

enum class Purpose : std::uint8_t {
  value,
  /// Every rotation stays an operation, even at a Clifford's angle, and the program can be undone.
  gradient,
};

/// Throws std::invalid_argument if the circuit has parameters.
Program compile(const Circuit& circuit, const Options& options, Purpose purpose = Purpose::value);

/// Moves operations that commute past each other to form layers, unless that saves few stages.
void reorder(Program& program);

}  // namespace paulium::engine
