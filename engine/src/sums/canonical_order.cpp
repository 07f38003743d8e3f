#include "sums/canonical_order.hpp"

#include <algorithm>
#include <array>

#include "storage/canonical_keys.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

struct Entry {
  /// The first word of the key, which decides most comparisons.
  Word head;
  const Word* key;
};

}  // namespace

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
  std::size_t parts = 1;
  const auto bound = [&](std::size_t part, std::size_t of) { return entries + limit * part / of; };
  for (; speed_switches.sorted_part_rows.pieces(limit / parts) > 1; parts *= 2) {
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

bool precedes(const PauliString& a, const PauliString& b) {
  const auto [left, right] =
      std::mismatch(a.pieces().begin(), a.pieces().end(), b.pieces().begin(), b.pieces().end());
  if (right == b.pieces().end()) return false;
  if (left == a.pieces().end()) return true;
  // The string whose next letters come later has an identity where the other has a letter.
  if (left->index != right->index) return left->index > right->index;
  constexpr std::array kPlaceOfLetter{0, 1, 3, 2};
  const Qubit first = lowest_bit(occupied_bits(left->bits ^ right->bits));
  const auto place = [&](Word bits) {
    return kPlaceOfLetter[static_cast<unsigned>(letter_in(bits, first))];
  };
  return place(left->bits) < place(right->bits);
}

}  // namespace paulium::engine
