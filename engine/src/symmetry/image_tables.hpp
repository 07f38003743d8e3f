#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "kernels/rows/image_table.hpp"
#include "runtime/memory_budget.hpp"
#include "schedule/layer.hpp"
#include "storage/layout.hpp"
#include "symmetry/usable_group.hpp"

namespace paulium::engine {

/// Makes the kernel's tables for the qubits that strings are on, and for no others. The image that
/// they choose depends on the group, the couplings and the home qubit, and not on any layout.
class ImageTables {
 public:
  /// It refers to the symmetry and the budget.
  ImageTables(const SymmetryInUse& symmetry, Qubit home, const MemoryBudget& memory);

  /// All qubits, by their distance from home.
  std::span<const Qubit> nearest() const { return nearest_; }
  std::span<const std::uint32_t> distances() const { return distances_; }

  /// Images will be written in this layout.
  void write_to(const Layout& layout);
  /// For strings in `source`, by their labels if there is a layer. It lasts until the next call.
  const ImageTable& reading(Layout source, const Layer* layer);

  /// An image near home, which needs no table, and the turn that it takes.
  std::pair<PauliString, std::size_t> brought_near(const PauliString& string);

 private:
  /// The elements that are tried after an anchor's own.
  struct Lanes {
    std::vector<Permutation> elements;
    std::uint32_t first_turn = 0;
    /// By qubit, or 0 if it has none yet.
    std::vector<std::uint32_t> entries;
  };
  /// An orbit of qubits, whose root is the nearest to home.
  struct Root {
    PermutationGroup group;
    Lanes fixers;
  };
  struct Made {
    ImageTable table;
    /// Those that its slots were last made for.
    std::vector<Qubit> qubits;
  };

  bool can_anchor(Qubit qubit) const { return !is_small_ && orbit_sizes_[orbit_of(qubit)] > 1; }
  Qubit orbit_of(Qubit qubit) const { return symmetry_.orbit_of[qubit]; }
  Root& root_of(Qubit qubit);
  Lanes lanes_of(std::vector<Permutation> elements);
  std::uint32_t entry_of(Lanes& lanes, Qubit qubit);
  Cost cost_of(std::uint32_t image) const;
  /// `entry` is that of the slot's X bit, and the next is that of its Z bit.
  void set_entries(ImageTable& table, std::size_t anchor, Slot slot, std::uint32_t entry) const;
  void update(Made& made, std::span<const Qubit> qubits);

  const SymmetryInUse& symmetry_;
  const MemoryBudget& memory_;
  bool is_small_;
  std::vector<std::uint32_t> distances_;
  std::vector<Qubit> nearest_;
  std::vector<std::uint32_t> orbit_sizes_;
  std::map<Qubit, Root> roots_;
  Lanes unanchored_;

  ImageLanes lanes_;
  /// For each entry: the cost of its image that is nearest to home, which no lane can change.
  std::vector<Cost> scores_;
  /// By image: see `ImageLanes::bits`.
  std::vector<std::uint32_t> bits_;
  /// By their words. Layouts change little from one layer to the next.
  std::map<std::size_t, Made> made_;
};

}  // namespace paulium::engine
