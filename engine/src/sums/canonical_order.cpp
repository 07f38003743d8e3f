#include "sums/canonical_order.hpp"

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

struct Entry {
  /// The first word of the key, which decides most comparisons.
  Word head;
  const Word* key;
};

}  // namespace

CanonicalKeys::CanonicalKeys(const Layout& layout)
    : words_(sorted_from_top(layout).words()), to_sorted_(layout, sorted_from_top(layout)) {}

void CanonicalKeys::operator()(const Word* row, Word* key) const {
  to_sorted_(row, key);
  for (std::size_t w = 0; w < words_; ++w) {
    key[w] = spread(key[w] >> 32) << 1 | spread(key[w] ^ key[w] >> 32);
  }
}

std::vector<const Word*> sorted_rows(Run& run, const Layout& layout, const Terms& terms,
                                     std::size_t limit) {
  const CanonicalKeys make_key(layout);
  const std::size_t words = make_key.words();
  const std::size_t count = terms.size();
  // Each key is followed by the address of its row.
  Buffer<Word> keys;
  Buffer<Entry> buffer;
  Word* next_key = keys.reserve(count * (words + 1));
  Entry* const entries = buffer.reserve(count);
  Entry* next = entries;
  for (const Block& block : terms.blocks) {
    run.poll();
    for_each_row(block.span(), terms.shape, [&](const Word* row) {
      make_key(row, next_key);
      next_key[words] = __builtin_bit_cast(Word, row);
      *next++ = {next_key[0], next_key};
      next_key += words + 1;
    });
  }
  const auto before = [&](const Entry& a, const Entry& b) {
    if (a.head != b.head) return a.head < b.head;
    return std::lexicographical_compare(a.key + 1, a.key + words, b.key + 1, b.key + words);
  };
  limit = std::min(limit, count);
  if (limit < count) std::nth_element(entries, entries + limit, entries + count, before);

  // Halve until the parts are small, so that threads share the work and a call can be stopped.
  constexpr std::size_t kPartRows = std::size_t{1} << 17;
  std::size_t parts = 1;
  const auto bound = [&](std::size_t part, std::size_t of) { return entries + limit * part / of; };
  for (; limit / parts > kPartRows; parts *= 2) {
    run.parallel(parts, [&](std::size_t /*worker*/, std::size_t part) {
      std::nth_element(bound(part, parts), bound(2 * part + 1, 2 * parts), bound(part + 1, parts),
                       before);
    });
  }
  run.parallel(parts, [&](std::size_t /*worker*/, std::size_t part) {
    std::sort(bound(part, parts), bound(part + 1, parts), before);
  });
  std::vector<const Word*> rows(limit);
  for (std::size_t k = 0; k < limit; ++k) {
    rows[k] = __builtin_bit_cast(const Word*, entries[k].key[words]);
  }
  return rows;
}

}  // namespace paulium::engine
