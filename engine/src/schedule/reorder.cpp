// Each operation gets the earliest layer that the ones it does not commute with allow. Layers take
// turns to hold rotations, Cliffords, local maps and Cliffords again. Noise fits in any of them.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "paulium/algebra/interrupt.hpp"
#include "schedule/compile.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// The written order is kept unless the new one has at most this share of its layers.
constexpr double kWorthReordering = 0.8;

constexpr std::size_t kTurns = 4;
constexpr std::size_t kOperationsPerPoll = 16;

struct History {
  struct Entry {
    std::size_t operation;
    /// The latest layer of those before it, and of itself once another follows.
    std::size_t latest;
  };
  std::vector<Entry> earlier;
  /// The latest layer of those that have left the window.
  std::size_t floor = 0;
};

/// For two operations that share a qubit.
bool commute(const Operation& a, const Operation& b) {
  if (b.noise && !a.noise) return commute(b, a);
  if (!a.noise) {
    return a.kind == Operation::Kind::rotation && b.kind == Operation::Kind::rotation &&
           a.generator.commutes(b.generator);
  }
  bool unseen = b.kind != Operation::Kind::clifford;
  b.for_each_move([&](const PauliString& move) {
    for (const PauliString& probe : a.noise->probes) unseen &= probe.commutes(move);
  });
  return unseen;
}

/// For two operations that do not commute. A layer keeps the written order within itself.
bool needs_new_layer(const Operation& first, const Operation& second) {
  if (first.local && second.local) return first.local->qubits != second.local->qubits;
  return first.branches() && second.branches();
}

/// The first layer from `layer` on that can hold the operation.
std::size_t fitting(const Operation& operation, std::size_t layer) {
  if (operation.noise) return layer;
  if (operation.tableau) return layer | 1;
  const std::size_t turn = operation.local ? 2 : 0;
  return layer + (turn - layer) % kTurns;
}

void reorder_run(std::span<Operation> operations) {
  std::vector<std::size_t> earliest(operations.size());
  std::vector<std::size_t> as_written(operations.size());
  std::unordered_map<Qubit, History> histories;
  for (std::size_t k = 0; k < operations.size(); ++k) {
    if (k % kOperationsPerPoll == 0) InterruptHook::poll();
    const Operation& operation = operations[k];
    std::size_t layer = 0;
    std::size_t written = k > 0 ? as_written[k - 1] : 0;
    operation.for_each_qubit([&](Qubit qubit) {
      auto& [earlier, floor] = histories[qubit];
      if (!earlier.empty() && earlier.back().operation == k) return;
      if (method_switches.reorder_window.reached_by(earlier.size())) {
        floor = std::max(floor, earliest[earlier.front().operation]);
        earlier.erase(earlier.begin());
      }
      layer = std::max(layer, floor);
      if (!earlier.empty()) {
        History::Entry& last = earlier.back();
        last.latest = std::max(last.latest, earliest[last.operation]);
      }
      for (std::size_t at = earlier.size(); at-- > 0;) {
        const std::size_t other = earlier[at].operation;
        if (earlier[at].latest < layer && as_written[other] < written) break;
        const std::size_t gap = needs_new_layer(operations[other], operation) ? 1 : 0;
        if (earliest[other] + gap <= layer && as_written[other] + gap <= written) continue;
        if (commute(operation, operations[other])) continue;
        layer = std::max(layer, earliest[other] + gap);
        written = std::max(written, as_written[other] + gap);
      }
      earlier.push_back({k, earlier.empty() ? 0 : earlier.back().latest});
    });
    earliest[k] = fitting(operation, layer);
    as_written[k] = fitting(operation, written);
  }
  if (operations.empty()) return;
  const std::size_t layers = *std::max_element(earliest.begin(), earliest.end()) / kTurns + 1;
  const std::size_t written_layers = as_written.back() / kTurns + 1;
  if (static_cast<double>(layers) > kWorthReordering * static_cast<double>(written_layers)) return;

  std::vector<std::size_t> order(operations.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return earliest[a] < earliest[b]; });
  Operations reordered;
  reordered.reserve(operations.size());
  for (const std::size_t k : order) reordered.push_back(std::move(operations[k]));
  std::move(reordered.begin(), reordered.end(), operations.begin());
}

}  // namespace

void reorder(Operations& operations) {
  // Nothing passes a damping by weight.
  auto first = operations.begin();
  for (auto next = first; next != operations.end(); ++next) {
    if (next->damping) reorder_run({std::exchange(first, next + 1), next});
  }
  reorder_run({first, operations.end()});
}

}  // namespace paulium::engine
