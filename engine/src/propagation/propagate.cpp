#include "paulium/engine/propagate.hpp"

#include <cmath>
#include <stdexcept>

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

Agreement agreement_on(Run& run, const char* call, const PauliSum& op, const Circuit& circuit) {
  Agreement agreement(run, call);
  agreement.add("operators", op).add("circuits", circuit).add("options", run.options());
  return agreement;
}

Outcome outcome_of(const Crew& crew) {
  const Dropped dropped = crew.dropped();
  return {dropped.sum, std::sqrt(dropped.squares), crew.run().final_stats()};
}

}  // namespace

Result propagate(const PauliSum& op, const Circuit& circuit, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    const Width width = fitted_width(op, circuit);
    Run run(options, comm);
    agreement_on(run, "propagate", op, circuit).check();
    const Program program = compile(circuit, options);
    Crew crew(run, options.threshold);
    Propagator propagator(crew, program);
    propagator.start(op);
    propagator.run();
    PauliSum evolved =
        make_sum(run, width, propagator.layout(), balance(crew, propagator.take_terms()));
    return Result{outcome_of(crew), std::move(evolved)};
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
    agreement_on(run, "expectation", op, circuit).add("states", state).check();
    const Program program = compile(circuit, options);
    const SettledQubits settled(program, state);
    Crew crew(run, options.threshold);
    Propagator propagator(crew, program, &settled);
    propagator.start(op);
    propagator.run();
    const Complex value = evaluate(run, propagator.layout(), propagator.take_terms(), state);
    return Expectation{outcome_of(crew), value};
  });
}

}  // namespace paulium
