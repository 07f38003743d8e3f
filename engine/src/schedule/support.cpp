#include "schedule/support.hpp"

#include <algorithm>

namespace paulium::engine {

Support::Support(const Layout& layout, std::span<const Word> bits) {
  add(layout.unpack(bits.data()));
}

void Support::add(std::size_t index, Word bits) {
  if (index >= words_.size()) words_.resize(index + 1);
  words_[index] |= bits;
}

void Support::add(const PauliString& string) {
  for (const auto& [index, bits] : string.pieces()) add(index, bits);
}

bool Support::may_anticommute(const PauliString& string) const {
  return std::any_of(string.pieces().begin(), string.pieces().end(), [&](const auto& piece) {
    return piece.index < words_.size() && (swap_halves(piece.bits) & words_[piece.index]) != 0;
  });
}

bool Support::is_touched_by(const Operation& operation) const {
  if (operation.kind == Operation::Kind::rotation) return may_anticommute(operation.generator);
  if (operation.noise) {
    return std::any_of(operation.noise->probes.begin(), operation.noise->probes.end(),
                       [&](const PauliString& probe) { return may_anticommute(probe); });
  }
  bool touched = operation.acts_everywhere();
  if (operation.tableau) {
    for_each_image(*operation.tableau, *this, [&](auto&&... /*image*/) { touched = true; });
  } else {
    operation.for_each_qubit([&](Qubit qubit) { touched |= (*this)[qubit] != Letter::I; });
  }
  return touched;
}

void Support::pass_through(const Operation& operation) {
  if (operation.centered != nullptr) {
    return operation.for_each_qubit(
        [&](Qubit qubit) { add(qubit / kQubitsPerWord, letter_bits(Letter::Y, qubit)); });
  }
  if (!operation.tableau) return operation.for_each_move([&](const auto& move) { add(move); });
  std::vector<const PauliString*> images;
  for_each_image(*operation.tableau, *this,
                 [&](Qubit qubit, Letter letter, const PauliProduct& image) {
                   words_[qubit / kQubitsPerWord] &= ~letter_bits(letter, qubit);
                   images.push_back(&image.string);
                 });
  for (const PauliString* image : images) add(*image);
}

}  // namespace paulium::engine
