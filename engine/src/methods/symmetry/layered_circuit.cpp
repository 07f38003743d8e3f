#include "methods/symmetry/layered_circuit.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "paulium/algebra/interrupt.hpp"

namespace paulium::engine {
namespace {

/// Gives gates their layers, one after another.
class LayerFinder {
 public:
  explicit LayerFinder(std::size_t qubits) : lists_(qubits) {}

  std::uint32_t add(const Gate& gate, Figure figure) {
    if (gate.kind == GateKind::damp_weight) return (floor_ = layers_ += 1) - 1;
    const Action& own = action_of(gate, figure);
    std::uint32_t layer = floor_;
    for (const auto& [qubit, letter] : own.letters) {
      for (unsigned other = 0; other < 4; ++other) {
        if (other != letter || letter == 0) layer = layer_after(lists_[qubit][other], own, layer);
      }
    }
    for (const auto& [qubit, letter] : own.letters) {
      std::vector<Earlier>& list = lists_[qubit][letter];
      list.insert(std::ranges::upper_bound(list, layer, {}, &Earlier::layer), {layer, &own});
      if (list.size() > 2 * kWindow) list.erase(list.begin(), list.begin() + kWindow - 1);
    }
    layers_ = std::max(layers_, layer + 1);
    return layer;
  }

 private:
  /// A gate stays behind those on a qubit that are further back than this.
  static constexpr std::ptrdiff_t kWindow = 256;

  struct Action {
    std::vector<PauliString> axes;
    bool only_scales;
    /// The one letter that its axes have on each qubit, or 0.
    std::map<Qubit, unsigned> letters;
  };
  struct Earlier {
    std::uint32_t layer;
    const Action* action;
  };

  const Action& action_of(const Gate& gate, Figure figure) {
    const Word kind = gate.kind == GateKind::rotation ? 0 : figure.colour + 1;
    const auto [entry, is_new] = actions_.try_emplace(kind << 32 | figure.shape);
    Action& action = entry->second;
    if (!is_new) return action;
    action = {axes_of(gate), is_pauli_noise(gate), {}};
    for (const PauliString& axis : action.axes) {
      axis.for_each_letter([&](Qubit qubit, Letter letter) {
        unsigned& own =
            action.letters.try_emplace(qubit, static_cast<unsigned>(letter)).first->second;
        if (own != static_cast<unsigned>(letter)) own = 0;
      });
    }
    return action;
  }

  static bool commute(const Action& a, const Action& b) {
    return (a.only_scales && b.only_scales) || std::ranges::all_of(a.axes, [&](const auto& mine) {
             return std::ranges::all_of(b.axes,
                                        [&](const auto& its) { return mine.commutes(its); });
           });
  }

  static std::uint32_t layer_after(const std::vector<Earlier>& list, const Action& own,
                                   std::uint32_t layer) {
    for (auto other = list.rbegin(); other != list.rend() && other->layer >= layer; ++other) {
      if (other - list.rbegin() == kWindow || !commute(own, *other->action))
        return other->layer + 1;
    }
    return layer;
  }

  std::unordered_map<Word, Action> actions_;
  /// By qubit and letter, in rising order of layer.
  std::vector<std::array<std::vector<Earlier>, 4>> lists_;
  std::uint32_t floor_ = 0;
  std::uint32_t layers_ = 0;
};

}  // namespace

LayeredCircuit::LayeredCircuit(std::span<const Gate> gates, std::size_t qubits) : qubits_(qubits) {
  LayerFinder finder(qubits);
  std::vector<Figure> figures;
  std::vector<std::vector<std::uint32_t>> layers;
  for (std::uint32_t k = 0; k < gates.size(); ++k) {
    if (k % 256 == 0) InterruptHook::poll();
    const std::size_t layer = finder.add(gates[k], figures.emplace_back(numbers_.of(gates[k])));
    layers.resize(std::max(layers.size(), layer + 1));
    layers[layer].push_back(k);
  }
  gates_.reserve(gates.size());
  for (std::vector<std::uint32_t>& members : layers) {
    InterruptHook::poll();
    std::stable_partition(members.begin(), members.end(), [&](std::uint32_t k) {
      return numbers_.shapes()[figures[k].shape].weight() < 2;
    });
    add_layer(gates, members, figures);
  }
}

void LayeredCircuit::add_layer(std::span<const Gate> gates, std::span<const std::uint32_t> members,
                               std::span<const Figure> figures) {
  struct Rotation {
    std::uint32_t shape;
    double angle;
    std::uint32_t gate;
  };
  std::vector<Rotation> rotations;
  for (const std::uint32_t k : members) {
    if (gates[k].kind == GateKind::rotation)
      rotations.push_back({figures[k].shape, gates[k].angle.constant, k});
  }
  // Angles are added in rising order, so that the same ones give the same sum.
  std::ranges::stable_sort(rotations, {},
                           [](const Rotation& one) { return std::pair(one.shape, one.angle); });
  for (const std::uint32_t k : members) {
    const std::uint32_t shape = figures[k].shape;
    const auto first = std::ranges::lower_bound(rotations, shape, {}, &Rotation::shape);
    const auto end = std::ranges::upper_bound(rotations, shape, {}, &Rotation::shape);
    const bool joins = gates[k].kind == GateKind::rotation && end - first > 1;
    if (joins && first->gate != k) continue;
    Gate& gate = gates_.emplace_back(gates[k]);
    for (auto other = first; joins && ++other != end;)
      gate.angle = gate.angle + gates[other->gate].angle;
    figures_.push_back(joins ? numbers_.of(gate) : figures[k]);
    written_.push_back(k);
  }
  starts_.push_back(gates_.size());
}

std::optional<LayeredCircuit::Breach> LayeredCircuit::find_breach(const Symmetry& symmetry) const {
  std::vector<std::vector<std::uint32_t>> images;
  for (const Permutation& generator : symmetry.generators()) {
    auto& moved = images.emplace_back();
    for (const PauliString& shape : numbers_.shapes())
      moved.push_back(numbers_.find(permuted(shape, generator)));
  }
  // How many gates of one colour in one layer have each shape.
  std::vector<std::uint32_t> counts(numbers_.shapes().size() + 1);
  for (std::size_t layer = 0; layer < layers(); ++layer) {
    std::map<std::uint32_t, std::vector<std::size_t>> by_colour;
    for (std::size_t k = start(layer); k < start(layer + 1); ++k)
      by_colour[figures_[k].colour].push_back(k);
    // The rarest gate is the likeliest to be at fault.
    std::optional<std::pair<std::size_t, std::size_t>> rarest;
    for (const auto& [colour, members] : by_colour) {
      for (const std::size_t k : members) ++counts[figures_[k].shape];
      const auto lone = std::ranges::find_if(members, [&](std::size_t k) {
        const std::uint32_t shape = figures_[k].shape;
        return std::ranges::any_of(
            images, [&](const auto& moved) { return counts[moved[shape]] < counts[shape]; });
      });
      if (lone != members.end() && (!rarest || members.size() < rarest->first))
        rarest.emplace(members.size(), *lone);
      for (const std::size_t k : members) counts[figures_[k].shape] = 0;
    }
    if (rarest) return Breach{layer, rarest->second, written_[rarest->second]};
  }
  return std::nullopt;
}

std::size_t LayeredCircuit::draw(std::size_t layers, ColouredGraph& graph) const {
  std::set<std::vector<std::uint32_t>> drawn;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> sets;
    std::vector<Figure> sorted(figures_.begin() + static_cast<std::ptrdiff_t>(start(layer)),
                               figures_.begin() + static_cast<std::ptrdiff_t>(start(layer + 1)));
    std::ranges::sort(sorted, {}, [](Figure one) { return std::pair(one.colour, one.shape); });
    std::uint32_t repeat = 0;
    for (std::size_t k = 0; k < sorted.size(); ++k) {
      repeat = k > 0 && sorted[k] == sorted[k - 1] ? repeat + 1 : 0;
      sets[{sorted[k].colour, repeat}].push_back(sorted[k].shape);
    }
    for (const auto& [kind, shapes] : sets) {
      if (!drawn.insert(shapes).second) continue;
      const ColouredGraph::Colour colour = graph.new_colour();
      for (const std::uint32_t shape : shapes) graph.add_string(colour, numbers_.shapes()[shape]);
    }
  }
  return drawn.size();
}

Couplings LayeredCircuit::couplings() const {
  Couplings all(qubits_);
  for (const PauliString& shape : numbers_.shapes()) all.add(shape);
  return all;
}

}  // namespace paulium::engine
