#include "methods/propagation/centered_calls.hpp"

#include <algorithm>
#include <cmath>

#include "methods/calls.hpp"
#include "methods/centered/centered_job.hpp"
#include "methods/propagation/small_angles.hpp"

namespace paulium::engine {
namespace {

/// The runs of one call. It is made first, so that its time includes the guide's.
class CenteredRuns {
 public:
  CenteredRuns(const Circuit& step, const Options& options, Comm comm)
      : comm_(std::move(comm)), sequence_(options), small_angles_(step) {}

  /// The real and the imaginary parts of the coefficients each take a run.
  Expectation value(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps,
                    double threshold) {
    if (op.is_real()) return of_real(op, circuit, steps, threshold);
    const Expectation re = of_real(op.real(), circuit, steps, threshold);
    const Expectation im = of_real(op.imag(), circuit, steps, threshold);
    return {{std::hypot(re.error_bound, im.error_bound),
             std::hypot(re.discarded_norm, im.discarded_norm)},
            {re.value.real(), im.value.real()}};
  }

  const Stats& stats() const { return accounts_.stats; }

 private:
  Expectation of_real(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps,
                      double threshold) {
    InterruptHook::poll();
    Options options = sequence_.options();
    options.threshold = threshold;
    CenteredJob job(op, circuit, steps, options, comm_);
    Expectation found = job.complete();
    found.stats.suggested_threshold =
        small_angles_.suggest_threshold(job.sizes().largest, options, found.error_bound, steps);
    sequence_.add(found, accounts_);
    return found;
  }

  Comm comm_;
  Sequence sequence_;
  SmallAngles small_angles_;
  Outcomes accounts_;
};

}  // namespace

Expectations centered_expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                                   std::span<const State> states, const Options& options,
                                   const Comm& comm) {
  for (const State& state : states) require_product(state);
  CenteredRuns runs(circuit, options, comm);
  Expectations result;
  result.values.resize(ops.size());
  result.error_bound.resize(ops.size());
  result.discarded_norm.resize(ops.size());
  for (const State& state : states) {
    const CenteredCircuit centered(ops, circuit, 1, state, options, comm);
    for (std::size_t k = 0; k < ops.size(); ++k) {
      const Expectation found = runs.value(ops[k], centered, 1, options.threshold);
      result.values[k].push_back(found.value);
      result.error_bound[k] = std::max(result.error_bound[k], found.error_bound);
      result.discarded_norm[k] = std::max(result.discarded_norm[k], found.discarded_norm);
    }
  }
  result.stats = runs.stats();
  return result;
}

Profile centered_profile(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                         const State& state, const Options& options, const Comm& comm) {
  CenteredRuns runs(step, options, comm);
  const CenteredCircuit centered(ops, step, steps, state, options, comm);
  Profile profile;
  for (std::size_t time = 0; time <= steps; ++time) {
    auto& values = profile.values.emplace_back();
    auto& bounds = profile.error_bound.emplace_back();
    auto& norms = profile.discarded_norm.emplace_back();
    for (const PauliSum& op : ops) {
      const Expectation found = runs.value(op, centered, time, options.threshold);
      values.push_back(found.value);
      bounds.push_back(found.error_bound);
      norms.push_back(found.discarded_norm);
    }
  }
  profile.stats = runs.stats();
  return profile;
}

Series centered_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                       const Recording& recording, const Options& options, const Comm& comm) {
  const char* const faulty = !recording.overlaps.empty() ? "overlaps"
                             : recording.callback        ? "callback"
                                                         : "state";
  if (!recording.state || recording.callback || !recording.overlaps.empty()) {
    throw BadArgument(faulty,
                      ": the centered basis gives only values in a product state, and no operator. "
                      "Use the Pauli basis");
  }
  const Profile profile = centered_profile({&op, 1}, step, steps, *recording.state, options, comm);
  Series series;
  series.overlaps.resize(steps + 1);
  for (std::size_t time = 0; time <= steps; ++time) {
    series.values.push_back(profile.values[time][0]);
    series.error_bound.push_back(profile.error_bound[time][0]);
    series.discarded_norm.push_back(profile.discarded_norm[time][0]);
  }
  series.stats = profile.stats;
  return series;
}

Convergence centered_ladder(const PauliSum& op, const Circuit& circuit,
                            std::span<const double> thresholds, const State& state,
                            const Options& options, const Comm& comm, Evidence& evidence) {
  CenteredRuns runs(circuit, options, comm);
  const CenteredCircuit centered({&op, 1}, circuit, 1, state, options, comm);
  Convergence ladder;
  for (const double threshold : thresholds) {
    const Expectation found = runs.value(op, centered, 1, threshold);
    ladder.values.push_back(found.value);
    ladder.error_bound.push_back(found.error_bound);
    ladder.discarded_norm.push_back(found.discarded_norm);
  }
  const CenteredProgram program = centered.program({}, 1);
  evidence.repeats = build_up(*program.program);
  evidence.gain = program.gain;
  ladder.stats = runs.stats();
  return ladder;
}

}  // namespace paulium::engine
