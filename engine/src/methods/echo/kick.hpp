#pragma once

#include <memory>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// A circuit K, compiled to give Tr(A† K†AK) exactly without making K†AK.
class Kick {
 public:
  /// Throws OutOfMemory if it would take over half of the budget.
  Kick(const Circuit& circuit, std::optional<std::size_t> max_memory);

  std::size_t bytes() const;

  /// Collective. The trace over 2^n, for A = `op` over `unit`.
  Complex overlap(Run& run, const PauliSum& op, double unit) const;
  /// The share of `max_memory` that A may have, so that there is room for that.
  double share_of_budget() const;

 private:
  /// Up to the last Clifford that could not be held back. It runs as any circuit does.
  std::shared_ptr<const Program> head_;
  /// It has no Clifford, so it keeps each term within its coset.
  std::shared_ptr<const Program> body_;
  /// Undoes the Cliffords that were held back to the end.
  std::shared_ptr<const Program> undo_;
};

}  // namespace paulium::engine
