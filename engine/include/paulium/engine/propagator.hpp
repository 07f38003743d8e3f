#pragma once

#include <cstddef>
#include <memory>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

namespace engine {
class LiveOperator;
}

/// An operator that changes in place. Gates wait until something is read, and then run in stages.
///
/// One thread at a time may use it. On ranks, all its methods but `num_qubits` are collective. A
/// gate that is refused changes nothing. If a call fails or is interrupted while gates run, the
/// terms are lost, and every later call throws std::logic_error.
class Propagator {
 public:
  /// It takes over the terms of a sum that is moved in, and applies the truncation to them.
  explicit Propagator(PauliSum op, const Options& options = {});
  Propagator(Propagator&&) noexcept;
  Propagator& operator=(Propagator&&) noexcept;
  ~Propagator();

  /// The operator becomes what `propagate` would make of it. So in the Heisenberg picture, the
  /// parts of a circuit must come last one first.
  Propagator& apply(const Circuit& circuit);
  Propagator& apply(const Gate& gate);

  std::size_t num_qubits() const;
  /// Over all ranks.
  std::size_t size();
  /// In a product state that it was also given last time, only terms that have changed are read.
  Complex expectation(const State& state = "0");
  /// See `PauliSum::for_each_block`.
  void for_each_block(const BlockVisitor& visit, int threads = 1);
  /// It shares the terms. They are copied only if it is still kept when the next gate runs.
  PauliSum op();
  /// Of all the gates so far. `seconds` counts only the time that they took.
  Outcome outcome();

 private:
  engine::LiveOperator& live() const;

  std::unique_ptr<engine::LiveOperator> live_;
};

}  // namespace paulium
