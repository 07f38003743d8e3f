#include "paulium/algebra/tableau.hpp"

#include <utility>

namespace paulium {
namespace {

Tableau::Images unchanged(Qubit qubit) {
  return {PauliProduct{{Letter::X, qubit}}, PauliProduct{{Letter::Z, qubit}}};
}

std::size_t words_in(const Tableau::Images& images) {
  return images[0].string.pieces().size() + images[1].string.pieces().size();
}

}  // namespace

Tableau::Tableau(std::map<Qubit, Images> images) : images_(std::move(images)) {
  for (const auto& [qubit, pair] : images_) size_ += words_in(pair);
}

PauliProduct Tableau::operator()(const PauliString& string) const {
  if (is_identity()) return {string};
  PauliProduct image;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    const auto found = images_.find(qubit);
    if (found == images_.end()) {
      // No other qubit's image reaches one that the map leaves alone.
      image.string.set(qubit, letter);
      return;
    }
    if (letter != Letter::Z) image = image * found->second[0];
    if (letter != Letter::X) image = image * found->second[1];
    if (letter == Letter::Y) image.phase = (image.phase + 1) % 4;
  });
  return image;
}

void Tableau::precompose(const QuarterTurns& turns) {
  const unsigned count = static_cast<unsigned>(turns.count) % 4;
  if (count == 0) return;
  // A string P that anticommutes with G becomes iGP, -P or -iGP after 1, 2 or 3 turns.
  PauliProduct factor = count == 2 ? PauliProduct{} : (*this)(turns.generator);
  factor.phase = (factor.phase + count) % 4;
  turns.generator.for_each_letter([&](Qubit qubit, Letter letter) {
    const Images identity = unchanged(qubit);
    const auto [entry, added] = images_.try_emplace(qubit, identity);
    Images& images = entry->second;
    if (!added) size_ -= words_in(images);
    if (letter != Letter::X) images[0] = factor * images[0];
    if (letter != Letter::Z) images[1] = factor * images[1];
    if (images == identity) {
      images_.erase(entry);
    } else {
      size_ += words_in(images);
    }
  });
}

}  // namespace paulium
