// Values to a stated accuracy, or the best that a stated time allows.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "paulium/engine/propagate.hpp"

namespace paulium {

/// How a run followed a Hamiltonian: by `steps` repeats of `trotter(h, time_step, 1, order)`, or at
/// order 0 by `evolve`.
struct Integration {
  int order = 0;
  double time_step = 0;
  std::size_t steps = 0;
};

struct EstimateRun {
  /// Those that choose the method and its limits.
  Options options{};
  /// Only for a Hamiltonian.
  std::optional<Integration> integration{};
  /// One for each time, if there is a state.
  std::vector<Complex> values{};
  std::size_t terms = 0;
  double seconds = 0;
};

/// The lists have an entry for each time, or just one. The numbers and their error figures are
/// those of the best run, and `stats` counts all runs.
struct Estimate : Outcomes {
  /// At the last time.
  Complex value{};
  /// The largest of `uncertainties`.
  double uncertainty = 0;
  /// Whether that is within the tolerance.
  bool settled = false;
  /// Empty without a state.
  std::vector<Complex> values{};
  std::vector<std::vector<Complex>> overlaps{};
  /// How far the value, or any overlap, may be from the truth. They are estimates, not bounds.
  std::vector<double> uncertainties{};
  /// They add up to those.
  std::vector<UncertaintyParts> parts{};
  /// Of each overlap.
  std::vector<std::vector<double>> overlap_uncertainties{};
  /// If there was time for none, the values are the middle of their range.
  std::vector<EstimateRun> runs{};
  EstimateRun best{};
};

struct Goal {
  /// The call ends once every uncertainty is within this. Without one, it uses its time.
  std::optional<double> tolerance{};
  /// Under a checkpoint, it includes the time of the earlier calls.
  double seconds = 60;
  /// Gets the best so far after each run, on every rank. It is what an interrupted call leaves.
  std::function<void(const Estimate&)> watch{};
};

/// `expectation`, by a method and limits of its own choice. It never throws for lack of time.
Estimate estimate(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                  const Goal& goal = {}, const Options& options = {});

/// The same for `time_series`. The recording can have no callback.
Estimate estimate(const PauliSum& op, const Circuit& step, std::size_t steps,
                  const Recording& recording, const Goal& goal = {}, const Options& options = {});

/// The same under a Hamiltonian, at times of one sign. The uncertainty includes the time step.
Estimate estimate(const PauliSum& op, const PauliSum& hamiltonian, std::span<const double> times,
                  const Recording& recording = {}, const Goal& goal = {},
                  const Options& options = {});

}  // namespace paulium
