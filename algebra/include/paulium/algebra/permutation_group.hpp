#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium {

/// Qubit q goes to entry q. Qubits past its end stay.
using Permutation = std::vector<Qubit>;

PauliString permuted(const PauliString& string, const Permutation& permutation);

/// The group that some permutations of one length generate, as a chain of stabilisers. It is found
/// by the Schreier-Sims method from seeded random elements, and is too small with a chance near
/// 2^-64. Its size grows as n log n for a lattice of n qubits.
class PermutationGroup {
 public:
  /// The chain starts at `root`. It is left unfinished once its order is past `most`.
  PermutationGroup(std::span<const Permutation> generators, std::size_t qubits, Qubit root = 0,
                   double most = __builtin_inf());

  /// Their product is the order.
  std::vector<std::size_t> factors() const;
  /// It rounds past 2^53.
  double order() const;
  bool contains(Permutation element) const { return sift(element) == levels_.size(); }

  /// Of the root, which comes first.
  std::span<const Qubit> orbit() const { return levels_[0].orbit; }
  /// Where `qubit` goes under one element that takes `from`, of that orbit, to the root.
  Qubit towards_root(Qubit from, Qubit qubit) const { return levels_[0].to_base(from, qubit); }

  using Visit = std::function<void(const Permutation&)>;
  /// The identity comes first.
  void for_each_element(const Visit& visit) const { multiply_out(identity(), 0, visit); }
  void for_each_fixing_root(const Visit& visit) const { multiply_out(identity(), 1, visit); }

 private:
  struct Move {
    Permutation forward;
    Permutation back;
  };

  /// The orbit of a base under the elements that fix all earlier bases, as a shallow tree.
  struct Level {
    Level(Qubit root, std::size_t qubits);

    Qubit to_base(Qubit from, Qubit qubit) const {
      for (; from != base; from = parent[from][from]) qubit = parent[from][qubit];
      return qubit;
    }
    /// Follows `element` by the one that takes `from` to the base.
    void follow_to_base(Qubit from, Permutation& element) const;
    bool reaches(Qubit qubit) const { return qubit == base || parent[qubit] != nullptr; }
    void add(std::shared_ptr<const Move> move);
    /// Returns its depth.
    std::size_t grow_tree();

    Qubit base;
    std::vector<Qubit> orbit;
    /// For each qubit of the orbit: a permutation that takes it one step nearer to the base.
    std::vector<const Qubit*> parent;
    std::vector<std::shared_ptr<const Move>> moves;
  };

  static std::shared_ptr<const Move> move_of(Permutation forward);
  Permutation identity() const;
  /// Divides by the chain as far as it goes. Returns the level that failed, the number of levels
  /// for a member, or one more if something is left after the last.
  std::size_t sift(Permutation& element) const;
  bool absorb(Permutation element);
  void multiply_out(const Permutation& so_far, std::size_t level, const Visit& visit) const;

  std::size_t qubits_;
  std::vector<Level> levels_;
};

}  // namespace paulium
