#include "methods/propagation/circuit_job.hpp"

#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "sums/measures.hpp"

namespace paulium::engine {

CircuitJob::CircuitJob(PauliSum op, CompiledCircuit& compiled, const Options& options,
                       const Comm& comm)
    : op_(std::move(op)),
      compiled_(compiled),
      run_(options, comm),
      truncation_(options),
      merged_(run_, compiled.symmetric(), op_),
      loop_(run_, truncation_, compiled.traits) {
  loop_.merge_by(merged_.orbits.get());
}

TermStore& CircuitJob::complete() {
  const State* target = compiled_.target();
  Agreement agreement(run_, target != nullptr ? "expectation" : "propagate");
  if (agreement.is_needed()) {
    agreement.add("operators", op_)
        .add_digest("circuits", compiled_.digest(run_))
        .add("states", target != nullptr ? *target : State("0"))
        .add_options();
  }
  const Word digest = agreement.check();
  const double largest = sizes_of(run_, op_).largest;
  truncation_.expect_sizes_up_to(largest);
  if (run_.options().max_memory) run_.memory.set_aside(compiled_.program()->bytes());
  run_job(*this, run_, truncation_, digest);
  const double error_bound = dropped_on_all_ranks(run_, truncation_).sum();
  run_.stats.suggested_threshold =
      compiled_.small_angles().suggest_threshold(largest, run_.options(), error_bound);
  check_budget(run_, error_bound);
  return loop_.terms();
}

Outcome CircuitJob::outcome() const { return outcome_of(run_, truncation_); }

void CircuitJob::start() {
  op_ = {};
  loop_.start(std::move(merged_.op));
  loop_.enter(compiled_.program(), compiled_.frozen_qubits());
}

void CircuitJob::restore(Archive& saved) {
  op_ = merged_.op = {};
  compiled_.restore(loop_, saved);
  run_.stats.resumed_from_gate = finished() ? compiled_.circuit().size() : loop_.gates_done();
}

void CircuitJob::step() {
  run_.report(loop_.gates_done(), compiled_.circuit().size(), loop_.terms().size());
  loop_.run_stage();
}

void CircuitJob::report_end() {
  const std::size_t gates = compiled_.circuit().size();
  run_.report(gates, gates, loop_.terms().size());
}

Snapshot CircuitJob::snapshot() const {
  Snapshot snapshot;
  compiled_.describe(loop_, snapshot);
  return snapshot;
}

Expectation expectation_of(const PauliSum& op, CompiledCircuit& compiled, const Options& options,
                           const Comm& comm) {
  CircuitJob job(op, compiled, options, comm);
  const Complex value = job.complete().expectation(*compiled.target());
  return {job.outcome(), value};
}

}  // namespace paulium::engine
