// A recording is a propagation whose rows have their values at several points. Its log is then
// swept from the end, which prunes it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "loop/stage_loop.hpp"
#include "methods/surrogate/angles.hpp"
#include "methods/surrogate/pruner.hpp"

namespace paulium::engine {

/// Throws std::invalid_argument for what no recording takes.
void check_recordable(const PauliSum& op, const Circuit& circuit, const State& state,
                      const Options& options, const char* call);

/// Its steps are collective, and come in the order in which they are declared.
class RecordedRun {
 public:
  /// The result has this multiple of the node's last value.
  struct Output {
    Node node;
    double weight;
  };
  using TakeStage = std::function<void(CountedVector<KeptEdge>, const LoggedStage&)>;

  /// It refers to the circuit and the state.
  RecordedRun(const Circuit& circuit, const State& state, const Options& options, const Comm& comm);

  /// For the points of `recorded_points`. Returns the angles that the log names.
  std::vector<LinearAngle> compile(std::span<const std::string> parameters,
                                   std::span<const double> points);
  /// `start` gives the first terms, of sizes up to `largest`. They may have the nodes from 1 to
  /// `input_nodes`. Returns the outputs of all ranks, in the order of their strings.
  std::vector<Output> propagate(double largest, std::size_t input_nodes,
                                const std::function<void(StageLoop&)>& start);
  /// Hands over the edges that stay, from the last stage to the first.
  const Pruner& prune(std::span<const Output> outputs, const TakeStage& take);
  /// `bound` is the circuit at a typical point.
  Outcome finish(const Circuit& bound);

  /// For what the caller leaves out, and knows of on every rank.
  void count(const Dropped& dropped) {
    if (run_.comm().rank() == 0) truncation_.dropped.add(dropped);
  }

  Run& run() { return run_; }
  const MemoryLimit& limit() const { return limit_; }
  const RecordedProgram& program() const { return recorded_; }
  std::size_t nodes() const { return log_.nodes; }

 private:
  std::vector<Output> outputs_of(RawSum last);

  const Circuit& circuit_;
  const State& state_;
  MemoryLimit limit_;
  Run run_;
  Truncation truncation_;
  double largest_ = 0;
  RecordedProgram recorded_;
  Log log_;
  std::optional<Pruner> pruner_;
};

}  // namespace paulium::engine
