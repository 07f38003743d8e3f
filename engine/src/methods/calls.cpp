#include "methods/calls.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "sums/sum_data.hpp"

namespace paulium::engine {

Comm common_comm(const Options& options,
                 std::initializer_list<std::span<const PauliSum>> operands) {
  Comm comm = options.comm;
  for (const auto& list : operands) {
    for (const PauliSum& op : list) comm = common_comm(op.comm(), comm);
  }
  return comm;
}

void append_errors(const Dropped& so_far, Outcomes& outcomes) {
  outcomes.error_bound.push_back(so_far.sum());
  outcomes.discarded_norm.push_back(so_far.norm());
}

Width fitted_width(Width width, const Circuit& circuit) {
  if (width.fixed ? width.qubits != circuit.num_qubits() : width.qubits > circuit.num_qubits()) {
    throw std::invalid_argument(
        "widths do not match: the circuit has " + std::to_string(circuit.num_qubits()) +
        " qubits, but the operator " +
        (width.fixed ? "has " + std::to_string(width.qubits)
                     : "acts on qubit " + std::to_string(width.qubits - 1) + ", out of range"));
  }
  return {circuit.num_qubits(), width.fixed};
}

void require_room_for_copy(const Circuit& circuit, const Options& options) {
  // The terms need as much again.
  MemoryBudget(options.max_memory)
      .require_room("a copy of the circuit", 2 * circuit.size() * sizeof(Gate));
}

void check_steps(std::string_view name, std::size_t steps, std::size_t bytes_each) {
  if (steps > kMostSteps) throw BadArgument(name, " must be at most 100 million");
  require_memory(std::min(bytes_each, SIZE_MAX / kMostSteps) * steps);
}

double Sequence::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

Options Sequence::options() const {
  Options next = options_;
  if (next.max_seconds && *next.max_seconds > 0) {
    next.max_seconds = std::max(0.0, *next.max_seconds - seconds());
  }
  return next;
}

void Sequence::add(const Outcome& outcome, Outcomes& all) const {
  all.error_bound.push_back(outcome.error_bound);
  all.discarded_norm.push_back(outcome.discarded_norm);
  all.stats = joined(all.stats, outcome.stats);
  all.stats.seconds = seconds();
}

Stats joined(const Stats& before, Stats stats) {
  stats.peak_terms = std::max(stats.peak_terms, before.peak_terms);
  stats.seconds += before.seconds;
  stats.stages += before.stages;
  stats.device_stages += before.device_stages;
  stats.exchanges += before.exchanges;
  stats.bytes_sent += before.bytes_sent;
  stats.messages_sent += before.messages_sent;
  stats.resumed_from_gate += before.resumed_from_gate;
  stats.memory_limited |= before.memory_limited;
  stats.wrapped |= before.wrapped;
  stats.symmetry_order = std::max(stats.symmetry_order, before.symmetry_order);
  stats.over_budget |= before.over_budget;
  stats.stalled_seconds += before.stalled_seconds;
  stats.bytes_spilled += before.bytes_spilled;
  stats.worst_imbalance = std::max(stats.worst_imbalance, before.worst_imbalance);
  stats.bytes_awaited += before.bytes_awaited;
  if (before.suggested_threshold > 0 &&
      (stats.suggested_threshold == 0 || before.suggested_threshold < stats.suggested_threshold)) {
    stats.suggested_threshold = before.suggested_threshold;
  }
  return stats;
}

}  // namespace paulium::engine
