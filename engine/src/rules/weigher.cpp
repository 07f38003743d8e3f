#include "rules/weigher.hpp"

#include <algorithm>

#include "storage/size_switches.hpp"

namespace paulium::engine {

Weigher::Weigher(Weight kind, const Layout& layout)
    : WeightTables{.weight = kind,
                   .folded = kind == Weight::pauli ? kLowHalf : 0,
                   .counted = kind == Weight::majorana ? ~Word{0} : kLowHalf},
      layout_(layout) {
  if (is_direct()) return;
  const std::size_t words = layout.words();
  has_tables_ = !speed_switches.untabled_words.reached_by(words);
  if (!has_tables_) return;

  const auto qubits = layout.qubits();
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < qubits.size(); ++slot) {
    if (qubits[slot] != Layout::kFree) slots.push_back(slot);
  }
  std::sort(slots.begin(), slots.end(), [&](Slot a, Slot b) { return qubits[a] < qubits[b]; });
  below.resize(qubits.size() * words);
  skipped.resize(qubits.size());
  std::vector<Word> lower(words);
  for (std::uint32_t rank = 0; rank < slots.size(); ++rank) {
    const Slot slot = slots[rank];
    std::copy(lower.begin(), lower.end(), &below[slot * words]);
    lower[slot / kQubitsPerWord] |= letter_bits(Letter::Y, slot);
    skipped[slot] = qubits[slot] - qubits[slots[0]] - rank;
    skips_modes = skipped[slot] != 0;
  }
  if (!slots.empty()) odd_extra = 2 * std::size_t{qubits[slots[0]]};
}

std::size_t Weigher::operator()(const Word* string) const {
  const std::size_t words = layout_.words();
  if (is_direct()) return count(words, [&](std::size_t w) { return string[w]; });
  if (!has_tables_) return weight_of(layout_.unpack(string), weight);

  thread_local std::vector<Word> bits;
  bits.resize(words);
  image(string, words, bits.data());
  return weigh(string, words, [&](std::size_t w) { return bits[w]; });
}

}  // namespace paulium::engine
