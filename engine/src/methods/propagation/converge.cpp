#include <cmath>

#include "methods/calls.hpp"
#include "methods/propagation/centered_calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "methods/propagation/ladder.hpp"
#include "methods/propagation/uncertainty.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

namespace {

/// Collective. The values and error figures, and the evidence that depends on the basis.
Convergence pauli_ladder(const PauliSum& op, const Circuit& circuit,
                         std::span<const double> thresholds, const State& state,
                         const Options& options, const Comm& comm, Evidence& evidence) {
  CompiledCircuit compiled(circuit, options, &state,
                           SymmetricCircuit::of(circuit, {{&state, 1}}, options));
  if (compiled.traits().has_inverse_noise) {
    Run run(options, comm);
    evidence.gain = std::exp(log_gain(*compiled.program(), qubits_in_use(run, op)));
  }
  const std::size_t last = rising(thresholds)[0];
  const Sequence sequence(options);
  Convergence ladder;
  for (std::size_t k = 0; k < thresholds.size(); ++k) {
    Options rung = sequence.options();
    rung.threshold = thresholds[k];
    CircuitJob job(op, compiled, rung, comm);
    const auto [layout, terms] = job.complete();
    ladder.values.push_back(evaluate(job.run(), layout, terms, state));
    const Outcome outcome = job.outcome();
    sequence.add(outcome, ladder);
    if (k != last) continue;
    evidence.smallest =
        smallest_contributions(job.run(), layout, terms, state, working_threshold(outcome, rung));
  }
  evidence.repeats = build_up(*compiled.program());
  return ladder;
}

}  // namespace

Convergence converge(const PauliSum& op, const Circuit& circuit, std::span<const double> thresholds,
                     const State& state, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("converge", options);
    check_thresholds(thresholds);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    Evidence evidence;
    {
      Run run(options, comm);
      Agreement(run, "converge").add("thresholds", thresholds).check();
      evidence.sizes = sizes_of(run, op);
    }
    evidence.identity = op.trace();
    const auto climb = options.basis == Basis::centered ? centered_ladder : pauli_ladder;
    Convergence ladder = climb(op, circuit, thresholds, state, options, comm, evidence);
    ladder.thresholds.assign(thresholds.begin(), thresholds.end());
    const std::size_t last = rising(thresholds)[0];
    Options lowest = options;
    lowest.threshold = thresholds[last];
    estimate_uncertainty(ladder, evidence, lowest);
    ladder.stats.suggested_threshold = SmallAngles(circuit).suggest_threshold(
        evidence.sizes.largest, lowest, ladder.error_bound[last]);
    return ladder;
  });
}

}  // namespace paulium
