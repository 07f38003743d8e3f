#include "methods/centered/centered_job.hpp"

#include <algorithm>
#include <cmath>

#include "passes/filter.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {

CenteredJob::CenteredJob(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps,
                         const Options& options, const Comm& comm)
    : op_(op),
      circuit_(circuit),
      steps_(steps),
      run_(options, comm),
      truncation_(options),
      sizes_(sizes_of(run_, op)),
      merged_(run_, circuit.symmetric(), op),
      entry_(circuit.entry(qubits_in_use(run_, merged_.op), steps)),
      loop_(run_, truncation_, circuit.traits) {
  loop_.merge_by(merged_.orbits.get());
}

Expectation CenteredJob::complete() {
  const Word digest = Agreement(run_, "centered expectation")
                          .add("operators", op_)
                          .add_digest("circuits", mix(circuit_.digest(), steps_))
                          .add_options()
                          .check();
  truncation_.expect_sizes_up_to(sizes_.largest);
  if (run_.options().max_memory) run_.memory.set_aside(circuit_.bytes());
  run_job(*this, run_, truncation_, digest);
  const auto [layout, terms] = loop_.terms().take();
  const Complex value = evaluate(run_, layout, terms, std::vector<Bloch>(1));
  Expectation found{outcome_of(run_, truncation_), value};
  if (found.error_bound > 0) {
    found.error_bound =
        std::min(entry_.gain * found.error_bound, std::abs(value - op_.trace()) + range());
  }
  return found;
}

void CenteredJob::start() {
  loop_.start(merged_.op);
  loop_.enter(entry_.program);
  enter_when_ready();
}

void CenteredJob::enter_when_ready() {
  if (has_entered_ || !loop_.finished()) return;
  has_entered_ = true;
  loop_.enter_at(circuit_.program(), entry_.position);
}

void CenteredJob::restore(Archive& saved) {
  if (saved.sums.size() != 1) WordStream::refuse();
  saved.stream.get(has_entered_);
  loop_.restore_in(has_entered_ ? circuit_.program() : entry_.program, std::move(saved.sums[0]),
                   saved.stream);
  run_.stats.resumed_from_gate = finished() ? gates() : loop_.gates_done();
}

void CenteredJob::step() {
  run_.report(loop_.gates_done(), gates(), loop_.terms().size());
  loop_.run_stage();
  enter_when_ready();
}

void CenteredJob::report_end() { run_.report(gates(), gates(), loop_.terms().size()); }

Snapshot CenteredJob::snapshot() const {
  Snapshot snapshot;
  snapshot.stream.put(has_entered_);
  loop_.describe_place(snapshot);
  return snapshot;
}

}  // namespace paulium::engine
