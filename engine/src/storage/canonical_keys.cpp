#include "storage/canonical_keys.hpp"

#include <algorithm>

namespace paulium::engine {
namespace {

/// The qubits in rising order, each word filled from its top slot down.
Layout sorted_from_top(const Layout& layout) {
  std::vector<Qubit> qubits(layout.qubits().begin(), layout.qubits().end());
  std::sort(qubits.begin(), qubits.end());
  for (auto word = qubits.begin(); word != qubits.end(); word += kQubitsPerWord) {
    std::reverse(word, word + kQubitsPerWord);
  }
  return Layout(std::move(qubits));
}

/// Moves bit k of the low half to bit 2k.
Word spread(Word bits) {
  bits &= kLowHalf;
  bits = (bits | bits << 16) & 0x0000FFFF0000FFFF;
  bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

}  // namespace

CanonicalKeys::CanonicalKeys(const Layout& layout)
    : words_(sorted_from_top(layout).words()), to_sorted_(layout, sorted_from_top(layout)) {}

void CanonicalKeys::operator()(const Word* row, Word* key) const {
  to_sorted_(row, key);
  for (std::size_t w = 0; w < words_; ++w) {
    key[w] = spread(key[w] >> 32) << 1 | spread(key[w] ^ key[w] >> 32);
  }
}

}  // namespace paulium::engine
