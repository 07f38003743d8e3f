#include "methods/symmetry/symmetric_circuit.hpp"

#include <algorithm>

#include "methods/calls.hpp"
#include "methods/symmetry/clifford_pushing.hpp"
#include "methods/symmetry/invariance.hpp"
#include "methods/symmetry/layer_labels.hpp"
#include "methods/symmetry/layered_circuit.hpp"
#include "paulium/transport/errors.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// A circuit as it was written, and with its Cliffords pushed to the end. The second has all the
/// symmetry of the first.
class Layerings {
 public:
  Layerings(const Circuit& circuit, const Options& options)
      : written(circuit.gates(), circuit.num_qubits() + circuit.hidden_qubits()) {
    // That weight would see other letters.
    if (options.weight == Weight::xy) return;
    if (const auto gates = with_cliffords_last(circuit))
      pushed_.emplace(*gates, circuit.num_qubits() + circuit.hidden_qubits());
  }

  const LayeredCircuit& most_symmetric() const { return pushed_ ? *pushed_ : written; }

  LayeredCircuit written;

 private:
  std::optional<LayeredCircuit> pushed_;
};

/// The group of the whole circuit, or else a larger one of its first layers.
Symmetry largest_group(const Circuit& circuit, const LayeredCircuit& layered,
                       const Readouts& readouts) {
  // Fewer layers have symmetries by chance, and little to gain from them.
  constexpr std::size_t kLeastLayers = 4;
  Symmetry best;
  std::size_t sets = SIZE_MAX;
  for (std::size_t quarters = 4; quarters > 0; --quarters) {
    const std::size_t layers = layered.layers() * quarters / 4;
    if (quarters < 4 && (readouts.repeats || layers < kLeastLayers)) break;
    if (quarters < 3 && !best.generators().empty()) break;
    ColouredGraph graph(circuit.num_qubits() + circuit.hidden_qubits());
    if (std::exchange(sets, layered.draw(layers, graph)) == sets) continue;
    graph.pin_idle_qubits();
    for (const PauliSum& other : readouts.overlaps) draw(other.gather(), graph);
    for (auto qubit = static_cast<Qubit>(circuit.num_qubits()); qubit < graph.qubits(); ++qubit)
      graph.add_string(graph.new_colour(), {Letter::Z, qubit});
    const Symmetry found = usable_group(automorphisms_keeping(std::move(graph), readouts.states));
    if (found.order() > best.order()) best = found;
  }
  return best;
}

void check_readouts(const Symmetry& symmetry, const Circuit& circuit, const Readouts& readouts) {
  check_width(symmetry, {circuit.num_qubits(), true}, "the circuit");
  if (symmetry.full_turn() > 1)
    throw BadArgument("symmetry", ": a momentum is for lanczos, moments and evolve");
  for (const State& state : readouts.states) check_invariant(symmetry, state);
  for (const PauliSum& other : readouts.overlaps)
    check_invariant(symmetry, other.gather(), "overlaps");
}

[[noreturn]] void refuse_breach(const Circuit& circuit, const LayeredCircuit& layered,
                                const Symmetry& symmetry) {
  if (circuit.hidden_qubits() > 0)
    throw BadArgument("symmetry",
                      ": the circuit lacks it, as no permutation moves the results of "
                      "its measurements. \"auto\" uses what symmetry there is");
  const auto [layer, gate, written] = layered.find_breach(symmetry).value();
  throw BadArgument("symmetry", ": the circuit lacks it. Gate " + std::to_string(written) + " (" +
                                    describe(layered.gates()[gate]) +
                                    ") has an image that is not among the gates which commute "
                                    "with it there. \"auto\" uses what symmetry there is");
}

bool splits_terms(const Gate& gate) { return !is_pauli_noise(gate) && !as_clifford(gate); }

}  // namespace

std::shared_ptr<const SymmetricCircuit> SymmetricCircuit::of(const Circuit& circuit,
                                                             const Readouts& readouts,
                                                             const Options& options) {
  if (!options.symmetry) return nullptr;
  const Symmetry& asked = *options.symmetry;
  require_bound(circuit);
  circuit.check_hidden();
  require_room_for_copy(circuit, options);
  if (!asked.is_automatic()) check_readouts(asked, circuit, readouts);
  const Layerings layerings(circuit, options);
  const LayeredCircuit& pushed = layerings.most_symmetric();
  const bool is_as_written = !asked.is_automatic() && !layerings.written.find_breach(asked);
  if (!asked.is_automatic() && !is_as_written && pushed.find_breach(asked))
    refuse_breach(circuit, layerings.written, asked);
  const Symmetry group =
      asked.is_automatic() ? largest_group(circuit, pushed, readouts) : usable_group(asked);
  if (group.order() == 1) return nullptr;

  const LayeredCircuit& layered =
      is_as_written || !layerings.written.find_breach(group) ? layerings.written : pushed;
  const auto breach = is_as_written ? std::nullopt : layered.find_breach(group);
  auto made = std::make_shared<SymmetricCircuit>();
  made->gates.assign(layered.gates().begin(), layered.gates().end());
  for (std::size_t layer = 0; layer <= (breach ? breach->layer : layered.layers()); ++layer)
    made->starts.push_back(layered.start(layer));
  made->symmetry = std::make_shared<SymmetryInUse>(group, layered.couplings());
  return made;
}

Operations SymmetricCircuit::compile(CompileSettings settings, std::deque<Layer>& layers) const {
  Operations operations;
  std::size_t compiled_from = gates.size();
  std::size_t bytes = 0;
  const auto compile_from = [&](std::size_t first) {
    Operations part =
        engine::compile(std::span(gates).subspan(first, compiled_from - first), settings);
    if (settings.most_bytes && (bytes += bytes_of(part)) > *settings.most_bytes)
      throw OutOfMemory("the circuit takes too much of max_memory once compiled");
    std::ranges::move(part, std::back_inserter(operations));
    compiled_from = first;
  };
  const auto between = [&](std::size_t first, std::size_t end) {
    return std::span(gates).subspan(starts[first], starts[end] - starts[first]);
  };
  const auto is_local = [&](std::size_t layer) {
    return std::ranges::all_of(between(layer, layer + 1), is_on_one_qubit);
  };
  // Only a merge sees how far strings reach, so two layers that move them have one in between.
  // A series comes here from the circuit's first layers.
  bool has_moved = true;
  for (std::size_t layer = 0; has_moved && layer + 1 < starts.size() && is_local(layer); ++layer)
    has_moved = std::ranges::none_of(between(layer, layer + 1), splits_terms);
  for (std::size_t end = starts.size() - 1, first = end; end > 0; end = first) {
    // One merge serves a run of layers on single qubits.
    for (first = end - 1; first > 0 && is_local(first) && is_local(first - 1);) --first;
    std::vector<const Gate*> splitting;
    for (const Gate& gate : between(first, end)) {
      if (splits_terms(gate)) splitting.push_back(&gate);
    }
    const bool moves = std::ranges::any_of(between(first, end), couples_qubits);
    const bool merges = !splitting.empty() || (moves && has_moved);
    has_moved = moves || (has_moved && !merges);
    if (!merges) continue;
    compile_from(starts[end]);
    operations.push_back({.kind = Operation::Kind::merge,
                          .layer = &layers.emplace_back(layer_of(splitting, symmetry->qubits())),
                          .gates = 0});
  }
  compile_from(0);
  return operations;
}

OperatorOrbits::OperatorOrbits(Run& run, const SymmetricCircuit* circuit, const PauliSum& given)
    : op(given) {
  // A larger one is merged where it lies, by a table for all its qubits.
  constexpr std::size_t kMostMovedTerms = 1 << 18;
  if (circuit == nullptr) return;
  const std::vector<Qubit> qubits = qubits_in_use(run, op);
  orbits = std::make_unique<Orbits>(run, circuit->symmetry, qubits.empty() ? 0 : qubits[0]);
  if (circuit->starts.back() < circuit->gates.size() || op.size() > kMostMovedTerms) return;
  std::vector<Term> terms = op.gather().terms();
  for (Term& term : terms) term = orbits->brought_near(term);
  op = PauliSum(terms);
}

}  // namespace paulium::engine
