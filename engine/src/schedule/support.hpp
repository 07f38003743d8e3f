#pragma once

#include <span>
#include <vector>

#include "schedule/operation.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// The X and Z bits that some term may have: the light cone. It is by qubit, not by slot.
class Support {
 public:
  Support() = default;
  explicit Support(std::vector<Word> words) : words_(std::move(words)) {}
  /// From the OR of rows.
  Support(const Layout& layout, std::span<const Word> bits);

  Letter operator[](Qubit qubit) const {
    const std::size_t index = qubit / kQubitsPerWord;
    return index < words_.size() ? letter_in(words_[index], qubit) : Letter::I;
  }
  const std::vector<Word>& words() const { return words_; }

  /// In rising order.
  template <class Visit>
  void for_each_qubit(Visit visit) const {
    for (std::size_t w = 0; w < words_.size(); ++w) {
      for (Word rest = occupied_bits(words_[w]); rest != 0; rest &= rest - 1) {
        visit(static_cast<Qubit>(w * kQubitsPerWord + lowest_bit(rest)));
      }
    }
  }

  /// Whether the operation can change a term.
  bool is_touched_by(const Operation& operation) const;
  /// Becomes the support after the operation.
  void pass_through(const Operation& operation);

 private:
  void add(std::size_t index, Word bits);
  void add(const PauliString& string);
  bool may_anticommute(const PauliString& string) const;

  std::vector<Word> words_;
};

/// Calls `visit(qubit, letter, image)` for each X and Z in the support that a Clifford changes.
template <class Visit>
void for_each_image(const Tableau& tableau, const Support& support, Visit visit) {
  const auto& changed = tableau.changed();
  for (std::size_t w = 0; w < support.words().size(); ++w) {
    const Word word = support.words()[w];
    if (word == 0) continue;
    for (auto entry = changed.lower_bound(static_cast<Qubit>(w * kQubitsPerWord));
         entry != changed.end() && entry->first / kQubitsPerWord == w; ++entry) {
      const auto& [qubit, images] = *entry;
      if ((word & letter_bits(Letter::X, qubit)) != 0) visit(qubit, Letter::X, images[0]);
      if ((word & letter_bits(Letter::Z, qubit)) != 0) visit(qubit, Letter::Z, images[1]);
    }
  }
}

}  // namespace paulium::engine
