#include "paulium/engine/propagate.hpp"

#include "files/checkpoint.hpp"
#include "propagation/calls.hpp"
#include "propagation/propagator.hpp"
#include "propagation/small_angles.hpp"
#include "solvers/solver.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Runs a circuit to its end, from a checkpoint if there is one. With a state, terms may be
/// skipped.
std::pair<Layout, Terms> run_circuit(Crew& crew, const PauliSum& op, const Circuit& circuit,
                                     const State* state) {
  Run& run = crew.run();
  const char* call = state != nullptr ? "expectation" : "propagate";
  const State target = state != nullptr ? *state : "0";
  Checkpoint checkpoint(crew, Agreement(run, call)
                                  .add("operators", op)
                                  .add("circuits", circuit)
                                  .add("states", target)
                                  .add_options()
                                  .check());
  const double largest = sizes_of(run, op).largest;
  crew.expect_sizes_up_to(largest);
  Propagator propagator(crew, state);
  const bool resumed = checkpoint.resume(
      1, [&](Archive& saved) { propagator.restore(std::move(saved.sums[0]), saved.notes); });
  if (resumed) {
    run.stats.resumed_from_gate = propagator.finished() ? circuit.size() : propagator.gates_done();
  } else {
    propagator.start(op);
    propagator.enter(std::make_shared<Program>(compile(circuit, run.options())));
  }
  while (!propagator.finished()) {
    run.report(propagator.gates_done(), circuit.size(), propagator.size());
    propagator.run_stage();
    if (checkpoint.due(propagator.finished())) {
      Notes notes;
      propagator.describe(notes);
      checkpoint.save({propagator.view()}, notes);
    }
  }
  run.report(circuit.size(), circuit.size(), propagator.size());
  run.stats.suggested_threshold =
      suggest_threshold(circuit, largest, run.options().threshold, crew.dropped().sum());
  return {propagator.layout(), propagator.take_terms()};
}

}  // namespace

Result propagate(const PauliSum& op, const Circuit& circuit, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    const Width width = fitted_width(op, circuit);
    Run run(options, comm);
    Crew crew(run, options.threshold);
    auto [layout, terms] = run_circuit(crew, op, circuit, nullptr);
    PauliSum evolved = make_sum(run, width, std::move(layout), balance(crew, std::move(terms)));
    return Result{crew.outcome(), std::move(evolved)};
  });
}

Expectation expectation(const PauliSum& op, const Circuit& circuit, const State& state,
                        const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    require_heisenberg(options, "expectation");
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    Run run(options, comm);
    Crew crew(run, options.threshold);
    const auto [layout, terms] = run_circuit(crew, op, circuit, &state);
    const Complex value = evaluate(run, layout, terms, state);
    return Expectation{crew.outcome(), value};
  });
}

Expectations expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                          std::span<const State> states, const Options& options) {
  const Comm comm = common_comm(options, {ops});
  return comm.together([&] {
    require_heisenberg(options, "expectations");
    for (const PauliSum& op : ops) fitted_width(op, circuit);
    for (const State& state : states) check_state_fits(state, {circuit.num_qubits(), true});
    Expectations result;
    {
      Run run(options, comm);
      Agreement(run, "expectations").add("operators", ops.size()).add("states", states).check();
      result.stats = run.final_stats();
    }
    const Sequence sequence(options);
    for (const PauliSum& op : ops) {
      Run run(sequence.options(), comm);
      Crew crew(run, options.threshold);
      const auto [layout, terms] =
          run_circuit(crew, op, circuit, states.size() == 1 ? states.data() : nullptr);
      auto& values = result.values.emplace_back();
      for (const State& state : states) values.push_back(evaluate(run, layout, terms, state));
      sequence.record(crew.outcome(), result);
    }
    return result;
  });
}

}  // namespace paulium
