#include "paulium/engine/find_symmetry.hpp"

#include <algorithm>
#include <numeric>

#include "methods/symmetry/clifford_pushing.hpp"
#include "methods/symmetry/invariance.hpp"
#include "methods/symmetry/layered_circuit.hpp"

namespace paulium {

Symmetry find_symmetry(const Invariants& things) {
  using namespace engine;
  Width width;
  std::size_t hidden = 0;
  for (const Circuit& circuit : things.circuits) {
    width = common_width(width, {circuit.num_qubits(), true});
    hidden = std::max(hidden, circuit.hidden_qubits());
  }
  for (const PauliSum& sum : things.sums) width = common_width(width, sum.width());
  for (const State& state : things.states) {
    if (std::holds_alternative<MatrixProductState>(state.kind()))
      throw BadArgument("state", ": the symmetry of a MatrixProductState cannot be found");
    width = common_width(width, state.width());
  }
  if (width.qubits == 0) return {};

  ColouredGraph graph(width.qubits + hidden);
  for (const Circuit& circuit : things.circuits) {
    const auto pushed = with_cliffords_last(circuit);
    const LayeredCircuit layered(pushed ? *pushed : circuit.gates(), graph.qubits());
    layered.draw(layered.layers(), graph);
  }
  for (const PauliSum& sum : things.sums) draw(sum.gather(), graph);
  for (std::size_t k = 0; k < hidden; ++k)
    graph.add_string(graph.new_colour(), {Letter::Z, static_cast<Qubit>(width.qubits + k)});

  const Symmetry found = automorphisms_keeping(std::move(graph), things.states);
  std::vector<Permutation> generators(found.generators().begin(), found.generators().end());
  for (Permutation& generator : generators) generator.resize(width.qubits);
  return Symmetry(std::move(generators));
}

}  // namespace paulium
