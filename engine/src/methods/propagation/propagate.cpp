#include "paulium/engine/propagate.hpp"

#include "methods/calls.hpp"
#include "methods/propagation/centered_calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

Result propagate(PauliSum op, const Circuit& circuit, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("propagate", options);
    const Width width = fitted_width(op, circuit);
    CompiledCircuit compiled(circuit, options);
    CircuitJob job(std::move(op), compiled, options, comm);
    auto [layout, terms] = job.complete().take();
    PauliSum evolved =
        make_sum(job.run(), width, std::move(layout), balance(job.router(), std::move(terms)));
    return Result{job.outcome(), std::move(evolved)};
  });
}

Expectation expectation(const PauliSum& op, const Circuit& circuit, const State& state,
                        const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("expectation", options);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    if (options.basis == Basis::centered) {
      const Expectations found =
          centered_expectations({&op, 1}, circuit, {&state, 1}, options, comm);
      return Expectation{{found.error_bound[0], found.discarded_norm[0], found.stats},
                         found.values[0][0]};
    }
    CompiledCircuit compiled(circuit, options, &state,
                             SymmetricCircuit::of(circuit, {{&state, 1}}, options));
    return expectation_of(op, compiled, options, comm);
  });
}

Expectations expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                          std::span<const State> states, const Options& options) {
  const Comm comm = common_comm(options, {ops});
  return comm.together([&] {
    check_options("expectations", options);
    for (const PauliSum& op : ops) fitted_width(op, circuit);
    for (const State& state : states) check_state_fits(state, {circuit.num_qubits(), true});
    Expectations result;
    {
      Run run(options, comm);
      Agreement(run, "expectations").add("operators", ops.size()).add("states", states).check();
      if (ops.empty()) run.end_if_only_checking();
      result.stats = run.final_stats();
    }
    if (options.basis == Basis::centered && !ops.empty() && !states.empty())
      return centered_expectations(ops, circuit, states, options, comm);
    CompiledCircuit compiled(circuit, options, states.size() == 1 ? states.data() : nullptr,
                             SymmetricCircuit::of(circuit, {states}, options));
    const Sequence sequence(options);
    if (ops.size() > 1) compiled.share(options);
    result.values.resize(ops.size());
    const auto run_one = [&](std::size_t k, const Options& own) {
      CircuitJob job(ops[k], compiled, own, comm);
      TermStore& terms = job.complete();
      for (const State& state : states) result.values[k].push_back(terms.expectation(state));
      return job.outcome();
    };
    for (const Outcome& outcome : sequence.run_each(ops.size(), comm, run_one))
      sequence.add(outcome, result);
    return result;
  });
}

}  // namespace paulium
