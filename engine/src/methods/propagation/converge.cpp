#include <cmath>

#include "methods/calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "methods/propagation/ladder.hpp"
#include "methods/propagation/uncertainty.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

Convergence converge(const PauliSum& op, const Circuit& circuit, std::span<const double> thresholds,
                     const State& state, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("converge", options);
    check_thresholds(thresholds);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    Convergence ladder;
    ladder.thresholds.assign(thresholds.begin(), thresholds.end());
    Evidence evidence;
    CompiledCircuit compiled(circuit, options, &state);
    {
      Run run(options, comm);
      Agreement(run, "converge").add("thresholds", thresholds).check();
      evidence.sizes = sizes_of(run, op);
      if (compiled.traits().has_inverse_noise)
        evidence.gain = std::exp(log_gain(*compiled.program(), qubits_in_use(run, op)));
    }
    evidence.identity = op.trace();
    const std::size_t last = rising(thresholds)[0];
    const Sequence sequence(options);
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
    Options lowest = options;
    lowest.threshold = thresholds[last];
    estimate_uncertainty(ladder, evidence, lowest);
    ladder.stats.suggested_threshold = compiled.small_angles().suggest_threshold(
        evidence.sizes.largest, lowest, ladder.error_bound[last]);
    return ladder;
  });
}

}  // namespace paulium
