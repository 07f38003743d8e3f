#include <algorithm>

#include "methods/calls.hpp"
#include "methods/propagation/circuit_runs.hpp"
#include "methods/propagation/ladder.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

namespace {

/// As shares of the operator's norm: the most uncertainty and discarded norm of a settled ladder.
constexpr double kSettledShare = 0.01;
constexpr double kSettledLoss = 0.5;

void judge(Convergence& ladder, Evidence evidence, Options options) {
  evidence.has_other_cuts = Truncation(options).has_fixed_cuts() || ladder.stats.memory_limited ||
                            ladder.stats.peak_terms >= options.max_terms.value_or(SIZE_MAX);
  std::vector<Rung> rungs;
  for (const std::size_t k : rising(ladder.thresholds)) {
    options.threshold = ladder.thresholds[k];
    const double bound = ladder.error_bound[k];
    const double norm = ladder.discarded_norm[k];
    rungs.push_back({cut_of(options, bound, norm), ladder.values[k], bound, norm});
  }
  std::ranges::reverse(rungs);
  const Rung& last = rungs.back();
  ladder.value = last.value;
  UncertaintyParts guess = guess_error(rungs, evidence);
  // A ladder that has lost most of the operator does not settle in any case.
  const bool may_settle = last.discarded_norm <= kSettledLoss * evidence.sizes.norm / evidence.gain;
  guess.unseen +=
      lost_error(rungs, evidence, may_settle ? INFINITY : std::abs(last.value - evidence.identity));
  ladder.parts = within_bounds(guess, last, evidence);
  ladder.uncertainty = ladder.parts.total();
  ladder.settled = may_settle && ladder.uncertainty <= kSettledShare * evidence.sizes.norm;
}

}  // namespace

Convergence converge(const PauliSum& op, const Circuit& circuit, std::span<const double> thresholds,
                     const State& state, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("converge", options);
    check_thresholds(thresholds);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    const Sizes sizes = [&] {
      Run run(options, comm);
      Agreement(run, "converge").add("thresholds", thresholds).check();
      return sizes_of(run, op);
    }();
    const Sequence sequence(options);
    const Recording recording{state};
    CircuitRuns runs(op, circuit, recording, {}, options, comm);
    Convergence ladder;
    ladder.thresholds.assign(thresholds.begin(), thresholds.end());
    const std::size_t last = rising(thresholds)[0];
    Options lowest = options;
    lowest.threshold = thresholds[last];
    for (const double threshold : thresholds) {
      Options rung = sequence.options();
      rung.threshold = threshold;
      const Series found = runs.run(rung);
      ladder.values.push_back(found.values[0]);
      sequence.add({found.error_bound[0], found.discarded_norm[0], found.stats}, ladder);
    }
    judge(ladder,
          {sizes, op.trace(), options.basis, ladder.stats.symmetry_order, runs.repeats(),
           runs.gain()},
          options);
    ladder.stats.suggested_threshold =
        SmallAngles(circuit).suggest_threshold(sizes.largest, lowest, ladder.error_bound[last]);
    return ladder;
  });
}

}  // namespace paulium
