#pragma once

#include <optional>
#include <span>
#include <vector>

#include "paulium/engine/estimate.hpp"
#include "sums/measures.hpp"

namespace paulium::engine {

/// What `estimate` was asked. At each time it has some numbers: the value if there is a state, and
/// then the overlaps.
struct Question {
  const PauliSum& op;
  const Recording& recording;
  /// Either a circuit, with steps for a curve, or a Hamiltonian with times.
  const Circuit* circuit = nullptr;
  std::optional<std::size_t> steps{};
  const PauliSum* hamiltonian = nullptr;
  std::span<const double> times{};
  Comm comm{};

  /// Whether the same step is taken again and again.
  bool is_periodic = false;
  /// Whether noise with negative rates can take a value out of the operator's range.
  bool magnifies = false;
  /// Of the operator.
  Sizes sizes{};
  /// For each number: the most that a term of size 1 can add to it.
  std::vector<double> scales{};
  /// And what the operator's identity term adds.
  std::vector<Complex> identities{};

  bool is_curve() const { return steps || hamiltonian != nullptr; }
  std::size_t num_times() const {
    return hamiltonian != nullptr ? times.size() : steps.value_or(0) + 1;
  }
  std::size_t num_numbers() const { return scales.size(); }
  std::size_t first_overlap() const { return recording.state ? 1 : 0; }
};

/// What one run has found.
struct Answer : Outcomes {
  /// Time by time.
  std::vector<Complex> numbers{};
  /// What the time step may have done to each. Empty for a circuit.
  std::vector<double> step_errors{};
  /// See `Evidence`.
  double repeats = 0;
  double gain = 1;
  /// On the slowest rank, and on the fullest.
  double seconds = 0;
  std::size_t bytes = 0;
};

}  // namespace paulium::engine
