#include "methods/symmetry/clifford_pushing.hpp"

#include <algorithm>
#include <numbers>

#include "paulium/algebra/interrupt.hpp"

namespace paulium::engine {
namespace {

/// Appends quarter turns about Z, X and Z that have these images. Returns false if there are none.
bool add_turns(Qubit qubit, const Tableau::Images& images, std::vector<Gate>& gates) {
  const PauliString x(Letter::X, qubit);
  const PauliString z(Letter::Z, qubit);
  if (images[0].string.weight() > 1 || images[1].string.weight() > 1) return false;
  for (int code = 0; code < 64; ++code) {
    const std::array<QuarterTurns, 3> turns{{{z, code & 3}, {x, code >> 2 & 3}, {z, code >> 4}}};
    Tableau tableau;
    for (const QuarterTurns& turn : turns) tableau.precompose(turn);
    if (tableau(x) != images[0] || tableau(z) != images[1]) continue;
    for (const auto& [generator, count] : turns) {
      if (count > 0)
        gates.push_back({.generator = generator, .angle = count * std::numbers::pi / 2});
    }
    return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<Gate>> with_cliffords_last(const Circuit& circuit) {
  const auto is_clifford = [](const Gate& gate) { return as_clifford(gate).has_value(); };
  if (std::ranges::none_of(circuit.gates(), is_clifford)) return std::nullopt;
  // A frame this large has scrambled the qubits for good.
  const std::size_t most_words = 16 * (circuit.num_qubits() + circuit.hidden_qubits());
  Tableau frame;
  std::vector<Gate> gates;
  for (const Gate& gate : circuit.gates()) {
    InterruptHook::poll();
    if (const auto turns = as_clifford(gate)) {
      for (const QuarterTurns& turn : *turns) frame.precompose(turn);
      if (frame.size() > most_words) return std::nullopt;
      continue;
    }
    const auto is_turned = [&](Qubit qubit) { return frame.changed().contains(qubit); };
    if (std::ranges::any_of(gate.qubits, is_turned) ||
        (gate.kind == GateKind::damp_weight && !frame.is_identity()))
      return std::nullopt;
    Gate& moved = gates.emplace_back(gate);
    auto [generator, phase] = frame(gate.generator);
    moved.generator = std::move(generator);
    if (phase != 0) moved.angle = -moved.angle;
  }
  for (const auto& [qubit, images] : frame.changed()) {
    if (!add_turns(qubit, images, gates)) return std::nullopt;
  }
  return gates;
}

}  // namespace paulium::engine
