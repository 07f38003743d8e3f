#include "methods/propagation/circuit_runs.hpp"

#include <cmath>

#include "methods/propagation/centered_calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "methods/propagation/time_series.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {

CircuitRuns::CircuitRuns(const PauliSum& op, const Circuit& circuit, const Recording& recording,
                         Settings settings, const Options& options, Comm comm)
    : op_(op),
      circuit_(circuit),
      recording_(recording),
      settings_(settings),
      comm_(std::move(comm)) {
  const State* const state = recording.state ? &*recording.state : nullptr;
  if (options.basis == Basis::centered) {
    centered_.emplace(std::span(&op, 1), circuit, settings.steps.value_or(1),
                      recording.state.value(), options, comm_);
    centered_->traits.ignores_ranks = settings.ignores_ranks;
    return;
  }
  compiled_.emplace(
      circuit, options, settings.steps ? nullptr : state,
      SymmetricCircuit::of(circuit, readouts_of(recording, settings.steps.has_value()), options));
  compiled_->traits.ignores_ranks = settings.ignores_ranks;
}

Series CircuitRuns::run(const Options& options, const std::vector<bool>& wanted) {
  Series series;
  const auto append = [&](const Expectation& found) {
    series.values.push_back(found.value);
    series.overlaps.emplace_back();
    series.error_bound.push_back(found.error_bound);
    series.discarded_norm.push_back(found.discarded_norm);
    series.stats = found.stats;
  };
  if (centered_) {
    CenteredRuns runs(circuit_, options, comm_, false);
    for (std::size_t time = settings_.steps ? 0 : 1; time <= settings_.steps.value_or(1); ++time)
      append(wanted.empty() || wanted[time] ? runs.value(op_, *centered_, time) : Expectation());
    series.stats = runs.stats();
  } else if (settings_.steps) {
    series = run_series(op_, compiled_.value(), *settings_.steps, recording_, {}, options, comm_);
    series.op = {};
  } else {
    append(expectation_of(op_, compiled_.value(), options, comm_));
  }
  return series;
}

double CircuitRuns::repeats() {
  if (centered_) return build_up(*centered_->program());
  return build_up(*compiled_.value().program(), settings_.steps.value_or(1));
}

double CircuitRuns::gain() {
  const std::size_t steps = settings_.steps.value_or(1);
  if (centered_) return centered_->entry({}, steps).gain;
  CompiledCircuit& compiled = compiled_.value();
  if (!compiled.traits.has_inverse_noise) return 1;
  Run run(comm_);
  const Layout all = Layout::identity(circuit_.num_qubits());
  const std::vector<Qubit> qubits = steps > 1 || compiled.symmetric() != nullptr
                                        ? std::vector(all.qubits().begin(), all.qubits().end())
                                        : qubits_in_use(run, op_);
  return std::exp(static_cast<double>(steps) * log_gain(*compiled.program(), qubits));
}

}  // namespace paulium::engine
