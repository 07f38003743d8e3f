#include "storage/layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace paulium::engine {

Layout::Layout(std::vector<Qubit> qubits) : qubits_(std::move(qubits)) {
  while (!qubits_.empty() && qubits_.back() == kFree) qubits_.pop_back();
  qubits_.resize(words_for(qubits_.size()) * kQubitsPerWord, kFree);
  for (Slot slot = 0; slot < qubits_.size(); ++slot) {
    if (qubits_[slot] != kFree && qubits_[slot] != slot) displaced_.emplace(qubits_[slot], slot);
  }
}

Layout Layout::canonical(std::span<const Qubit> qubits) {
  if (qubits.empty() || words_for(qubits.back() + 1) > words_for(qubits.size())) {
    return Layout({qubits.begin(), qubits.end()});
  }
  std::vector<Qubit> slots(qubits.back() + 1, kFree);
  for (const Qubit qubit : qubits) slots[qubit] = qubit;
  return Layout(std::move(slots));
}

Layout Layout::canonical_for(std::vector<Qubit> qubits) {
  std::sort(qubits.begin(), qubits.end());
  qubits.erase(std::unique(qubits.begin(), qubits.end()), qubits.end());
  return canonical(qubits);
}

Layout Layout::identity(std::size_t qubits) {
  std::vector<Qubit> slots(qubits);
  std::iota(slots.begin(), slots.end(), 0);
  return Layout(std::move(slots));
}

std::optional<Slot> Layout::slot(Qubit qubit) const {
  if (qubit < qubits_.size() && qubits_[qubit] == qubit) return qubit;
  const auto found = displaced_.find(qubit);
  return found == displaced_.end() ? std::nullopt : std::optional(found->second);
}

void Layout::include(Qubit qubit) {
  if (slot(qubit)) return;
  while (first_free_ < qubits_.size() && qubits_[first_free_] != kFree) ++first_free_;
  if (first_free_ == qubits_.size()) qubits_.resize(qubits_.size() + kQubitsPerWord, kFree);
  if (qubit < qubits_.size() && qubits_[qubit] == kFree) {
    qubits_[qubit] = qubit;
  } else {
    qubits_[first_free_] = qubit;
    displaced_.emplace(qubit, first_free_);
  }
}

void Layout::include(const PauliString& string) {
  string.for_each_letter([&](Qubit qubit, Letter /*letter*/) { include(qubit); });
}

bool Layout::pack(const PauliString& string, Word* row) const {
  std::fill_n(row, words(), 0);
  bool fits = true;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    if (const auto place = slot(qubit)) {
      row[*place / kQubitsPerWord] |= letter_bits(letter, *place);
    } else {
      fits = false;
    }
  });
  return fits;
}

PauliString Layout::unpack(const Word* row) const {
  PauliString string;
  for_each_letter(row, [&](Qubit qubit, Letter letter) { string.set(qubit, letter); });
  return string;
}

Relayout::Relayout(const Layout& from, const Layout& to)
    : stays_(std::min(from.words(), to.words())), to_words_(to.words()) {
  std::size_t first_of_word = 0;
  for (Slot slot = 0; slot < from.qubits().size(); ++slot) {
    if (slot % kQubitsPerWord == 0) first_of_word = moves_.size();
    const Qubit qubit = from.qubits()[slot];
    const auto target = qubit == Layout::kFree ? std::nullopt : to.slot(qubit);
    if (!target) continue;
    const Word bits = letter_bits(Letter::Y, slot);
    if (*target == slot) {
      stays_[slot / kQubitsPerWord] |= bits;
      continue;
    }
    const Move move{
        slot / kQubitsPerWord, *target / kQubitsPerWord,
        static_cast<int>(*target % kQubitsPerWord) - static_cast<int>(slot % kQubitsPerWord), bits};
    const auto same =
        std::find_if(moves_.begin() + static_cast<std::ptrdiff_t>(first_of_word), moves_.end(),
                     [&](const Move& other) {
                       return other.to_word == move.to_word && other.turn == move.turn;
                     });
    if (same == moves_.end()) {
      moves_.push_back(move);
    } else {
      same->mask |= bits;
    }
  }
}

void Relayout::operator()(const Word* from, Word* to) const {
  for (std::size_t w = 0; w < to_words_; ++w) to[w] = w < stays_.size() ? from[w] & stays_[w] : 0;
  for (const Move& move : moves_) {
    to[move.to_word] |= std::rotl(from[move.from_word] & move.mask, move.turn);
  }
}

}  // namespace paulium::engine
