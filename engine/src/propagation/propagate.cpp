#include "paulium/engine/propagate.hpp"

#include <stdexcept>

#include "files/checkpoint.hpp"
#include "propagation/propagator.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

Width fitted_width(const PauliSum& op, const Circuit& circuit) {
  const Width width = op.width();
  if (width.fixed ? width.qubits != circuit.num_qubits() : width.qubits > circuit.num_qubits()) {
    throw std::invalid_argument(
        "widths do not match: the circuit has " + std::to_string(circuit.num_qubits()) +
        " qubits, but the operator " +
        (width.fixed ? "has " + std::to_string(width.qubits)
                     : "acts on qubit " + std::to_string(width.qubits - 1) + ", out of range"));
  }
  return {circuit.num_qubits(), width.fixed};
}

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
    if (options.picture != Picture::heisenberg) {
      throw std::invalid_argument("picture: expectation works in the Heisenberg picture only");
    }
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    Run run(options, comm);
    Crew crew(run, options.threshold);
    const auto [layout, terms] = run_circuit(crew, op, circuit, &state);
    const Complex value = evaluate(run, layout, terms, state);
    return Expectation{crew.outcome(), value};
  });
}

}  // namespace paulium
