#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "methods/ground/charges.hpp"
#include "methods/ground/flow.hpp"
#include "methods/job.hpp"

namespace paulium::engine {

/// Runs flows at falling thresholds, each from the start, and keeps the best. It refers to its
/// arguments.
class GroundJob final : public Job {
 public:
  /// The Hamiltonian is real and whole, and in the frame of `state`.
  GroundJob(Run& run, const PauliSum& hamiltonian, const ProductState& state, const FlowGoal& goal);

  GroundState result() const;

 private:
  void start() override {}
  void restore(Archive& saved) override;
  void step() override;
  bool finished() const override;
  void report_end() override { run_.report(kPercent, kPercent, result().history.back().terms); }
  Snapshot snapshot() const override;

  double measure_hidden_share(const PauliSum& confined) const;
  void advance();
  void check_flow();
  /// Nothing if no other flow is worth its time.
  std::optional<double> next_threshold() const;
  double uncertainty(const FlowRecord& flow) const;
  /// In the frame, or on the real qubits.
  Circuit circuit_of(const FlowRecord& flow, const ProductState& state) const;

  static constexpr std::size_t kPercent = 100;

  Run& run_;
  const PauliSum& hamiltonian_;
  const ProductState& state_;
  const FlowGoal& goal_;
  Charges charges_;
  bool breaks_symmetry_ = false;
  /// The state itself, as a flow without rotations.
  FlowRecord unrotated_;
  double first_threshold_ = 0;
  double norm_;

  /// The last two flows that have ended, in order.
  std::vector<FlowRecord> ended_;
  std::optional<Flow> flow_;
  std::size_t flows_ = 0;
  std::size_t penalty_ = 0;

  /// The same on all ranks, and with those of earlier calls.
  double seconds_ = 0;
  double earlier_seconds_ = 0;
  double seconds_of_step_ = 0;
  double watched_at_ = -INFINITY;
  /// For a checkpoint between two flows.
  RawSum no_terms_;
};

}  // namespace paulium::engine
