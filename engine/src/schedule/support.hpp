#pragma once

#include <span>
#include <vector>

#include "schedule/program.hpp"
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

  /// Whether the operation can change a term.
  bool is_touched_by(const Operation& operation) const;
  /// Becomes the support after the operation.
  void pass_through(const Operation& operation);

 private:
  void add(const PauliString& string);
  bool may_anticommute(const PauliString& string) const;

  std::vector<Word> words_;
};

/// Calls `visit(qubit, letter, image)` for each X and Z in the support that a Clifford changes.
template <class Visit>
void for_each_image(const Tableau& tableau, const Support& support, Visit visit) {
  for (const auto& [qubit, images] : tableau.changed()) {
    const Letter present = support[qubit];
    if (present == Letter::X || present == Letter::Y) visit(qubit, Letter::X, images[0]);
    if (present == Letter::Z || present == Letter::Y) visit(qubit, Letter::Z, images[1]);
  }
}

}  // namespace paulium::engine
