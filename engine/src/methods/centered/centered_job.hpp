#pragma once

#include "loop/stage_loop.hpp"
#include "methods/centered/centered_circuit.hpp"
#include "methods/job.hpp"
#include "sums/measures.hpp"

namespace paulium::engine {

/// One operator with real coefficients, through some steps of a centered circuit. It refers to
/// both.
class CenteredJob final : public Job {
 public:
  CenteredJob(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps,
              const Options& options, const Comm& comm);

  /// Collective. Runs it to its end, from a checkpoint if there is one.
  Expectation complete();
  /// How far the true value can be from the operator's trace.
  double range() const { return entry_.gain * sizes_.sum; }
  /// Of the operator.
  const Sizes& sizes() const { return sizes_; }

  // For tests and benchmarks, which watch it stage by stage.
  void start() override;
  void step() override;
  bool finished() const override { return has_entered_ && loop_.finished(); }
  const Program& program() const { return has_entered_ ? *circuit_.program() : *entry_.program; }
  const StageLoop& loop() const { return loop_; }

 private:
  void enter_when_ready();
  void restore(Archive& saved) override;
  void report_end() override;
  Snapshot snapshot() const override;
  std::size_t gates() const { return steps_ * circuit_.step().size(); }

  const PauliSum& op_;
  const CenteredCircuit& circuit_;
  std::size_t steps_;
  Run run_;
  Truncation truncation_;
  Sizes sizes_;
  OperatorOrbits merged_;
  CenteredEntry entry_;
  bool has_entered_ = false;
  StageLoop loop_;
};

}  // namespace paulium::engine
