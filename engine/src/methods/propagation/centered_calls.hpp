// The calls that give values, in the centered basis. Their arguments have been checked as far as
// both bases need. All are collective.
#pragma once

#include <mutex>

#include "methods/calls.hpp"
#include "methods/centered/centered_circuit.hpp"
#include "methods/propagation/small_angles.hpp"
#include "paulium/engine/propagate.hpp"

namespace paulium::engine {

/// The runs of one call. It is made first, so that its time includes the guide's.
class CenteredRuns {
 public:
  struct Value {
    Complex value;
    double error_bound = 0;
    double discarded_norm = 0;
  };

  /// Unless it `refuses` them, a value may be far outside the operator's range.
  CenteredRuns(const Circuit& step, const Options& options, Comm comm, bool refuses = true)
      : comm_(std::move(comm)), refuses_(refuses), sequence_(options), small_angles_(step) {}

  /// The real and the imaginary parts of the coefficients each take a run.
  Expectation value(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps);
  /// `value` for each operator after each of the steps from `first` to `last`, time by time.
  std::vector<Value> values(std::span<const PauliSum> ops, const CenteredCircuit& circuit,
                            std::size_t first, std::size_t last);
  const Stats& stats() const { return accounts_.stats; }

 private:
  Expectation of_real(const PauliSum& op, const CenteredCircuit& circuit, std::size_t steps);

  Comm comm_;
  bool refuses_;
  Sequence sequence_;
  SmallAngles small_angles_;
  std::mutex accounts_mutex_;
  Outcomes accounts_;
};

/// Each state has bases of its own, so each pair takes a run. An operator's error figures are the
/// largest over the states.
Expectations centered_expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                                   std::span<const State> states, const Options& options,
                                   const Comm& comm);

/// Each final time takes a run.
Profile centered_profile(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                         const State& state, const Options& options, const Comm& comm);

/// Throws BadArgument for a recording that needs the operator.
Series centered_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                       const Recording& recording, const Options& options, const Comm& comm);

}  // namespace paulium::engine
