#pragma once

#include <functional>
#include <string>
#include <vector>

#include "methods/propagation/compiled_circuit.hpp"
#include "paulium/engine/propagate.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// About what a series keeps for each time, beside its overlaps.
inline constexpr std::size_t kBytesOfTime = 128;

/// More numbers to record after each step. They follow the overlaps, and checkpoints keep them.
struct Measurement {
  /// Names the checkpoint.
  std::string call = "time_series";
  /// Collective.
  std::function<std::vector<double>(Run&, const PauliSum&)> numbers{};
};

/// What a symmetry must keep.
Readouts readouts_of(const Recording& recording, bool repeats);

/// Collective. `time_series`, for arguments that have been checked.
Series run_series(const PauliSum& op, CompiledCircuit& step, std::size_t steps,
                  const Recording& recording, const Measurement& measurement,
                  const Options& options, const Comm& comm);

}  // namespace paulium::engine
