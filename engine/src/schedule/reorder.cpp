// Each operation gets the earliest layer that the ones it does not commute with allow. Layers take
// turns to hold rotations, Cliffords, local maps and Cliffords again. Noise fits in any of them.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "schedule/program.hpp"

namespace paulium::engine {
namespace {

/// An operation is compared with this many earlier ones on each of its qubits. It stays behind the
/// rest unseen.
constexpr std::size_t kWindow = 32;
/// The written order is kept unless the new one has at most this share of its layers.
constexpr double kWorthReordering = 0.8;

constexpr std::size_t kTurns = 4;

struct History {
  std::vector<std::size_t> operations;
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

}  // namespace

void reorder(Program& program) {
  std::vector<std::size_t> earliest(program.size());
  std::vector<std::size_t> as_written(program.size());
  std::unordered_map<Qubit, History> histories;
  for (std::size_t k = 0; k < program.size(); ++k) {
    InterruptHook::poll();
    const Operation& operation = program[k];
    std::size_t layer = 0;
    std::size_t written = k > 0 ? as_written[k - 1] : 0;
    operation.for_each_qubit([&](Qubit qubit) {
      auto& [operations, floor] = histories[qubit];
      if (!operations.empty() && operations.back() == k) return;
      if (operations.size() > kWindow) {
        floor = std::max(floor, earliest[operations.front()]);
        operations.erase(operations.begin());
      }
      layer = std::max(layer, floor);
      std::for_each(operations.rbegin(), operations.rend(), [&](std::size_t other) {
        const std::size_t gap = needs_new_layer(program[other], operation) ? 1 : 0;
        if (earliest[other] + gap <= layer && as_written[other] + gap <= written) return;
        if (commute(operation, program[other])) return;
        layer = std::max(layer, earliest[other] + gap);
        written = std::max(written, as_written[other] + gap);
      });
      operations.push_back(k);
    });
    earliest[k] = fitting(operation, layer);
    as_written[k] = fitting(operation, written);
  }
  if (program.empty()) return;
  const std::size_t layers = *std::max_element(earliest.begin(), earliest.end()) / kTurns + 1;
  const std::size_t written_layers = as_written.back() / kTurns + 1;
  if (static_cast<double>(layers) > kWorthReordering * static_cast<double>(written_layers)) return;

  std::vector<std::size_t> order(program.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return earliest[a] < earliest[b]; });
  Program reordered;
  reordered.reserve(program.size());
  for (const std::size_t k : order) reordered.push_back(std::move(program[k]));
  program = std::move(reordered);
}

}  // namespace paulium::engine
