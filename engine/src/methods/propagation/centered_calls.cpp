#include "methods/propagation/centered_calls.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "methods/centered/centered_job.hpp"

namespace paulium::engine {
namespace {

/// The basis is not orthogonal, so dropping a term can enlarge the rest, at each of many gates.
[[noreturn]] void refuse_instability(double value, std::size_t steps) {
  std::ostringstream text;
  text << ": truncation has made the centered basis unstable. The value";
  if (steps > 1) text << " after " << steps << " steps";
  text << " came out as " << value
       << ", far outside the operator's range. Keep more terms, or use the Pauli basis";
  throw BadArgument("basis", text.str());
}

}  // namespace

Expectation CenteredRuns::value(const PauliSum& op, const CenteredCircuit& circuit,
                                std::size_t steps) {
  if (op.is_real()) return of_real(op, circuit, steps);
  const Expectation re = of_real(op.real(), circuit, steps);
  const Expectation im = of_real(op.imag(), circuit, steps);
  return {{std::hypot(re.error_bound, im.error_bound),
           std::hypot(re.discarded_norm, im.discarded_norm)},
          {re.value.real(), im.value.real()}};
}

std::vector<CenteredRuns::Value> CenteredRuns::values(std::span<const PauliSum> ops,
                                                      const CenteredCircuit& circuit,
                                                      std::size_t first, std::size_t last) {
  return sequence_.run_each(
      (last - first + 1) * ops.size(), comm_, [&](std::size_t k, const Options& /*options*/) {
        const Expectation found = value(ops[k % ops.size()], circuit, first + k / ops.size());
        return Value{found.value, found.error_bound, found.discarded_norm};
      });
}

Expectation CenteredRuns::of_real(const PauliSum& op, const CenteredCircuit& circuit,
                                  std::size_t steps) {
  InterruptHook::poll();
  const Options options = sequence_.options();
  CenteredJob job(op, circuit, steps, options, comm_);
  Expectation found = job.complete();
  if (refuses_ && found.error_bound > 0 && !(std::abs(found.value - op.trace()) <= 2 * job.range()))
    refuse_instability(found.value.real(), steps);
  found.stats.suggested_threshold =
      small_angles_.suggest_threshold(job.sizes().largest, options, found.error_bound, steps);
  const std::lock_guard lock(accounts_mutex_);
  sequence_.add(found, accounts_);
  return found;
}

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
    const auto all = runs.values(ops, centered, 1, 1);
    for (std::size_t k = 0; k < ops.size(); ++k) {
      const auto& found = all[k];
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
  const auto all = runs.values(ops, centered, 0, steps);
  Profile profile;
  for (std::size_t time = 0; time <= steps; ++time) {
    auto& values = profile.values.emplace_back();
    auto& bounds = profile.error_bound.emplace_back();
    auto& norms = profile.discarded_norm.emplace_back();
    for (const auto& found : std::span(all).subspan(time * ops.size(), ops.size())) {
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

}  // namespace paulium::engine
