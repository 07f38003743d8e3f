#pragma once

#include <optional>
#include <span>
#include <vector>

#include "methods/symmetry/coloured_graph.hpp"
#include "methods/symmetry/gate_figures.hpp"
#include "symmetry/couplings.hpp"

namespace paulium::engine {

/// A circuit in which each gate stands in the first layer after all earlier gates that it does not
/// commute with. The layers are the same in whatever order commuting gates were written, so a
/// permutation leaves the circuit as it is if it leaves each of them.
class LayeredCircuit {
 public:
  LayeredCircuit(std::span<const Gate> gates, std::size_t qubits);

  std::size_t layers() const { return starts_.size() - 1; }
  /// Layer after layer. A layer's rotations about one string are joined, and its gates on one qubit
  /// come first.
  std::span<const Gate> gates() const { return gates_; }
  std::size_t start(std::size_t layer) const { return starts_[layer]; }

  /// A gate that has no image in its layer.
  struct Breach {
    std::size_t layer;
    /// Among `gates()`, and as it was written.
    std::size_t gate;
    std::size_t written;
  };
  /// In the first layer that has one.
  std::optional<Breach> find_breach(const Symmetry& symmetry) const;

  /// Adds the first layers. Returns how many distinct sets of like gates they have.
  std::size_t draw(std::size_t layers, ColouredGraph& graph) const;
  Couplings couplings() const;

 private:
  void add_layer(std::span<const Gate> gates, std::span<const std::uint32_t> members,
                 std::span<const Figure> figures);

  std::size_t qubits_;
  GateFigures numbers_;
  std::vector<Gate> gates_;
  std::vector<Figure> figures_;
  std::vector<std::uint32_t> written_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace paulium::engine
