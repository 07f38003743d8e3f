// A generator of continuous time, as links between strings. A link joins P and P·F, for one F.
#pragma once

#include <array>
#include <set>

#include "products/superoperator.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {

/// The neighbours of some strings, in the order of those and then of the links.
struct Neighbours {
  struct Entry {
    /// Which of the given strings.
    std::uint32_t row;
    std::uint32_t link : 31;
    /// Whether that string gives to its neighbour. If not, it only takes.
    std::uint32_t gives : 1;
  };
  std::size_t count = 0;
  Buffer<Entry> entries;
  Buffer<Word> strings;
  /// With orbits: how each string was chosen.
  Buffer<ChosenImage> images;
};

/// Has the links of strings on some qubits, in a layout that also holds their neighbours.
class Links {
 public:
  struct Link {
    /// The size of its coefficient. Links come in falling order of it.
    double rate;
    /// If P·F is i^p Q, then P gives to Q at the rate `weights[p]`, and takes at `weights[-p]`.
    std::array<double, 4> weights;
    /// Whether it comes from a commutator, and so turns P and Q into each other.
    bool rotates;
    /// Whether just one of the two gives.
    bool one_way;
  };

  /// The generator must take real sums to real ones. With `orbits`, neighbours stand for theirs.
  Links(const Superoperator& generator, Orbits* orbits);

  /// Adds at least the qubits of this string, if it lacks any.
  void cover(const PauliString& support);
  /// Whether a string in the layout acts on a qubit whose links are not listed.
  bool lies_outside(const Word* string) const;

  /// Collective. Whether a chosen string has not fitted the layout. Then `cover` must follow.
  bool is_too_narrow() const { return orbits_ != nullptr && orbits_->widen(); }

  const Orbits* orbits() const { return orbits_; }
  const Layout& layout() const { return layout_; }
  std::span<const Link> all() const { return links_; }
  /// Whether it joins each string to itself.
  bool is_diagonal(std::size_t link) const { return starts_[link] == starts_[link + 1]; }
  /// The p of a string and a link.
  unsigned phase(const Word* string, std::size_t link) const {
    unsigned sum = 0;
    for (std::size_t k = starts_[link]; k < starts_[link + 1]; ++k) {
      const auto [slot, phases] = letters_[k];
      sum += phases[static_cast<unsigned>(letter_in(string[slot / kQubitsPerWord], slot))];
    }
    return sum % 4;
  }

  /// Leaves only the links through which a string gives at least `floor`: its size, times the rate,
  /// times `length`.
  struct Filter {
    const double* sizes;
    double floor;
    double length;
  };
  void list(std::span<const Word> strings, Neighbours& found, const Filter* filter = nullptr) const;

 private:
  struct FactorLetter {
    Slot slot;
    /// By the string's letter there.
    std::array<std::uint8_t, 4> phases;
  };

  std::vector<const Action*> actions_on(const std::set<Qubit>& qubits) const;
  std::set<Qubit> with_neighbours(std::set<Qubit> qubits) const;
  void tabulate();
  template <unsigned K>
  void list_by(std::span<const Word> strings, Neighbours& found, const Filter* filter) const;

  std::vector<Action> actions_;
  Orbits* orbits_;
  std::set<Qubit> covered_;

  Layout layout_;
  std::vector<Word> outside_;
  std::vector<Link> links_;
  std::vector<Word> factors_;
  std::vector<FactorLetter> letters_;
  std::vector<std::size_t> starts_;
  /// These have a bit for each link. `offsets_` has the row in `syndromes_` of each bit of a
  /// string.
  BitTable syndromes_;
  std::vector<std::size_t> offsets_;
  std::vector<Word> inverted_;
  std::vector<Word> one_way_;
};

}  // namespace paulium::engine
