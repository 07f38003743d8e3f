#include "methods/calls.hpp"
#include "methods/propagation/centered_calls.hpp"
#include "methods/propagation/time_series.hpp"
#include "sums/expectation.hpp"

namespace paulium {

using namespace engine;

Profile time_profile(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                     const State& state, const Options& options) {
  const Comm comm = common_comm(options, {ops});
  return comm.together([&] {
    check_options("time_profile", options);
    check_steps("steps", steps, kBytesOfTime + 4 * sizeof(Complex) * ops.size());
    for (const PauliSum& op : ops) fitted_width(op, step);
    check_state_fits(state, {step.num_qubits(), true});
    Outcomes accounts;
    {
      Run run(options, comm);
      Agreement(run, "time_profile").add("operators", ops.size()).check();
      if (ops.empty()) run.end_if_only_checking();
      accounts.stats = run.final_stats();
    }
    if (options.basis == Basis::centered && !ops.empty())
      return centered_profile(ops, step, steps, state, options, comm);
    CompiledCircuit compiled(step, options, nullptr,
                             SymmetricCircuit::of(step, {{&state, 1}, {}, true}, options));
    const Sequence sequence(options);
    if (ops.size() > 1) compiled.share(options);
    const auto run_one = [&](std::size_t k, const Options& own) {
      Series series = run_series(ops[k], compiled, steps, {state}, {}, own, comm);
      series.op = {};
      series.overlaps = {};
      return series;
    };
    Profile profile;
    for (const Series& series : sequence.run_each(ops.size(), comm, run_one)) {
      sequence.add({.stats = series.stats}, accounts);
      profile.values.resize(steps + 1);
      profile.error_bound.resize(steps + 1);
      profile.discarded_norm.resize(steps + 1);
      for (std::size_t time = 0; time <= steps; ++time) {
        profile.values[time].push_back(series.values[time]);
        profile.error_bound[time].push_back(series.error_bound[time]);
        profile.discarded_norm[time].push_back(series.discarded_norm[time]);
      }
    }
    profile.stats = accounts.stats;
    return profile;
  });
}

}  // namespace paulium
