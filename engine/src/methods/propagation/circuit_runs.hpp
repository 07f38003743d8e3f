#pragma once

#include <optional>
#include <vector>

#include "methods/centered/centered_circuit.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "methods/propagation/uncertainty.hpp"

namespace paulium::engine {

/// Runs of one operator through one circuit, which differ only in their threshold and `max_terms`.
/// They share its compiled form. It refers to its arguments, and all its methods are collective.
class CircuitRuns {
 public:
  struct Settings {
    /// With these, a run is that of `time_series`, and otherwise that of `expectation`.
    std::optional<std::size_t> steps{};
    /// See `CircuitTraits`.
    bool ignores_ranks = false;
  };

  CircuitRuns(const PauliSum& op, const Circuit& circuit, const Recording& recording,
              Settings settings, const Options& options, Comm comm);

  /// It has no operator. The centered basis leaves out the times that are not `wanted`, if those
  /// are given, and its value may be far outside the operator's range.
  Series run(const Options& options, const std::vector<bool>& wanted = {});

  /// See `Evidence`.
  double repeats();
  double gain();

 private:
  const PauliSum& op_;
  const Circuit& circuit_;
  const Recording& recording_;
  Settings settings_;
  Comm comm_;
  std::optional<CompiledCircuit> compiled_;
  std::optional<CenteredCircuit> centered_;
};

}  // namespace paulium::engine
