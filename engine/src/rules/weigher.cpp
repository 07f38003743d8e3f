#include "rules/weigher.hpp"

#include <algorithm>

#include "storage/size_switches.hpp"

namespace paulium::engine {

Weigher::Weigher(Weight weight, const Layout& layout)
    : weight_(weight),
      layout_(layout),
      folded_(weight == Weight::pauli ? kLowHalf : 0),
      counted_(is_direct() ? kLowHalf : ~Word{0}) {
  if (is_direct()) return;
  const std::size_t words = layout.words();
  has_images_ = !speed_switches.untabled_words.reached_by(words);
  if (!has_images_) return;

  const auto qubits = layout.qubits();
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < qubits.size(); ++slot) {
    if (qubits[slot] != Layout::kFree) slots.push_back(slot);
  }
  std::sort(slots.begin(), slots.end(), [&](Slot a, Slot b) { return qubits[a] < qubits[b]; });
  below_.resize(qubits.size() * words);
  skipped_.resize(qubits.size());
  std::vector<Word> lower(words);
  for (std::uint32_t rank = 0; rank < slots.size(); ++rank) {
    const Slot slot = slots[rank];
    std::copy(lower.begin(), lower.end(), &below_[slot * words]);
    lower[slot / kQubitsPerWord] |= letter_bits(Letter::Y, slot);
    skipped_[slot] = qubits[slot] - qubits[slots[0]] - rank;
    has_images_ = skipped_[slot] == 0;
  }
  if (!slots.empty()) odd_extra_ = 2 * std::size_t{qubits[slots[0]]};
}

std::size_t Weigher::operator()(const Word* string) const {
  const std::size_t words = layout_.words();
  if (is_direct()) return count(words, [&](std::size_t w) { return string[w]; });
  if (below_.empty()) return weight_of(layout_.unpack(string), weight_);

  thread_local std::vector<Word> bits;
  bits.resize(words);
  image(string, words, bits.data());
  std::size_t weight = count(words, [&](std::size_t w) { return bits[w]; });
  if (has_images_) return weight;
  // Unpaired modes take turns, from the top down, to fill and to empty the skipped ones below them.
  for (std::size_t w = 0; w < words; ++w) {
    const Word empties = (bits[w] ^ string[w]) >> 32;
    for (Word rest = string[w] & kLowHalf; rest != 0; rest &= rest - 1) {
      const std::size_t pairs = skipped_[w * kQubitsPerWord + lowest_bit(rest)];
      weight += (empties >> lowest_bit(rest) & 1) != 0 ? 0 - 2 * pairs : 2 * pairs;
    }
  }
  return weight;
}

}  // namespace paulium::engine
