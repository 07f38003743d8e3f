#pragma once

#include "loop/stage_loop.hpp"
#include "methods/job.hpp"
#include "methods/propagation/compiled_circuit.hpp"

namespace paulium::engine {

/// One operator through one circuit. It refers to the circuit.
class CircuitJob final : public Job {
 public:
  CircuitJob(PauliSum op, CompiledCircuit& compiled, const Options& options, const Comm& comm);

  /// Collective. Runs it to its end, from a checkpoint if there is one.
  TermStore& complete();
  /// Collective.
  Outcome outcome() const;
  Run& run() { return run_; }
  Router& router() { return loop_.terms().router(); }

 private:
  void start() override;
  void restore(Archive& saved) override;
  void step() override;
  bool finished() const override { return loop_.finished(); }
  void report_end() override;
  Snapshot snapshot() const override;

  /// Until the run has started.
  PauliSum op_;
  CompiledCircuit& compiled_;
  Run run_;
  Truncation truncation_;
  OperatorOrbits merged_;
  StageLoop loop_;
};

/// Collective. The value in the circuit's target state.
Expectation expectation_of(const PauliSum& op, CompiledCircuit& compiled, const Options& options,
                           const Comm& comm);

}  // namespace paulium::engine
