#include "storage/orbits.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace paulium {

Translation::Translation(std::vector<std::size_t> shape, std::size_t cell)
    : shape_(std::move(shape)), cell_(cell), qubits_(cell) {
  if (shape_.empty() || shape_.size() > 3) {
    throw std::invalid_argument("shape must have one, two or three lengths");
  }
  for (const std::size_t length : shape_) {
    if (length == 0 || cell == 0 || qubits_ > kMaxQubits / length) {
      throw std::invalid_argument("shape and cell must give from 1 to " +
                                  std::to_string(kMaxQubits) + " qubits");
    }
    qubits_ *= length;
  }
}

namespace engine {
namespace {

/// The occupied coordinates that follow a widest gap. `occupied` is a bit set.
void find_starts(const std::vector<Word>& occupied, std::uint32_t length,
                 std::vector<std::uint32_t>& starts) {
  starts.clear();
  std::size_t last_word = occupied.size() - 1;
  while (occupied[last_word] == 0) --last_word;
  std::uint32_t previous = 64 * last_word + 63 - __builtin_clzll(occupied[last_word]) - length;
  std::uint32_t widest = 0;
  for (std::size_t w = 0; w <= last_word; ++w) {
    for (Word rest = occupied[w]; rest != 0; rest &= rest - 1) {
      const auto at = static_cast<std::uint32_t>(64 * w + lowest_bit(rest));
      const std::uint32_t gap = at - std::exchange(previous, at);
      if (gap < widest) continue;
      if (gap > std::exchange(widest, gap)) starts.clear();
      starts.push_back(at);
    }
  }
}

}  // namespace

Orbits::Orbits(const Translation& translation)
    : layout_(Layout::identity(translation.num_qubits())),
      qubits_(translation.num_qubits()),
      words_(layout_.words()),
      sites_(qubits_ / translation.cell()),
      points_(qubits_) {
  std::size_t stride = qubits_;
  for (const std::size_t length : translation.shape()) {
    stride /= length;
    if (length == 1) continue;
    Axis axis{static_cast<std::uint32_t>(length), static_cast<std::uint32_t>(stride),
              std::vector<Word>(words_), std::vector<Word>(words_)};
    for (Qubit qubit = 0; qubit < qubits_; ++qubit) {
      const std::size_t at = points_[qubit][axes_.size()] = qubit / stride % length;
      if (at == 0) axis.first_slice[qubit / kQubitsPerWord] |= letter_bits(Letter::Y, qubit);
      if (2 * at >= length) axis.far_half[qubit / kQubitsPerWord] |= letter_bits(Letter::Y, qubit);
    }
    axes_.push_back(std::move(axis));
  }
}

Qubit Orbits::moved(Qubit qubit, const Point& origin) const {
  const Point& point = points_[qubit];
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    qubit += ((point[d] < origin[d] ? axes_[d].length : 0) - origin[d]) * axes_[d].stride;
  }
  return qubit;
}

std::size_t Orbits::search(Word* string) const {
  struct Scratch {
    std::vector<std::pair<Qubit, Word>> letters;
    std::vector<Word> occupied;
    std::array<std::vector<std::uint32_t>, kAxes> starts;
    std::vector<Word> candidate;
  };
  thread_local Scratch scratch;
  auto& [letters, occupied, starts, candidate] = scratch;
  letters.clear();
  for (std::size_t w = 0; w < words_; ++w) {
    for (Word rest = occupied_bits(string[w]); rest != 0; rest &= rest - 1) {
      const unsigned bit = lowest_bit(rest);
      letters.emplace_back(w * kQubitsPerWord + bit, string[w] >> bit & letter_bits(Letter::Y, 0));
    }
  }
  if (letters.empty()) return sites_;
  std::size_t candidates = 1;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    occupied.assign((axes_[d].length + 63) / 64, 0);
    for (const auto& letter : letters) {
      const std::uint32_t at = points_[letter.first][d];
      occupied[at / 64] |= Word{1} << at % 64;
    }
    find_starts(occupied, axes_[d].length, starts[d]);
    candidates *= starts[d].size();
  }

  // A translation that fixes the string takes a widest gap to another, so all are among these.
  std::size_t equal = 0;
  for (std::size_t k = 0; k < candidates; ++k) {
    Point origin{};
    for (std::size_t d = 0, rest = k; d < axes_.size(); rest /= starts[d++].size()) {
      origin[d] = starts[d][k == 0 ? 0 : rest % starts[d].size()];
    }
    if (candidates == 1 && origin == Point{}) return 1;
    candidate.assign(words_, 0);
    for (const auto& [qubit, bits] : letters) {
      const Qubit to = moved(qubit, origin);
      candidate[to / kQubitsPerWord] |= bits << to % kQubitsPerWord;
    }
    if (k == 0 ||
        std::lexicographical_compare(candidate.begin(), candidate.end(), string, string + words_)) {
      std::copy(candidate.begin(), candidate.end(), string);
      equal = 1;
    } else if (std::equal(candidate.begin(), candidate.end(), string)) {
      ++equal;
    }
  }
  return equal;
}

std::size_t Orbits::stabilizer(const Word* string) const {
  if (is_plainly_chosen(string)) return 1;
  thread_local std::vector<Word> copy;
  copy.assign(string, string + words_);
  return search(copy.data());
}

void Orbits::translate(const Word* string, std::size_t site, Word* image) const {
  const Point& origin = points_[site * (qubits_ / sites_)];
  std::fill_n(image, words_, 0);
  layout_.for_each_letter(string, [&](Qubit qubit, Letter letter) {
    const Qubit to = moved(qubit, origin);
    image[to / kQubitsPerWord] |= letter_bits(letter, to);
  });
}

std::vector<PauliString> Orbits::neighbours(const PauliString& string) const {
  std::vector<PauliString> all(axes_.size());
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    Point origin{};
    origin[d] = axes_[d].length - 1;
    string.for_each_letter(
        [&](Qubit qubit, Letter letter) { all[d].set(moved(qubit, origin), letter); });
  }
  return all;
}

}  // namespace engine
}  // namespace paulium
