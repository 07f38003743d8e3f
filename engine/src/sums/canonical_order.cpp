#include "sums/canonical_order.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "storage/canonical_keys.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

struct Entry {
  /// The first word of the key, which decides most comparisons.
  Word head;
  const Word* key;
};

/// Each row's key, followed by its address.
class Keys {
 public:
  Keys(Run& run, const Layout& layout, const Terms& terms) {
    const CanonicalKeys make_key(layout);
    words_ = make_key.words();
    std::vector<std::size_t> starts{0};
    for (const Block& block : terms.blocks) starts.push_back(starts.back() + block.rows());
    keys_.reserve(starts.back() * (words_ + 1));
    // Rows on disk are read in place, because their addresses are kept.
    constexpr std::size_t kBlocksPerTask = 64;
    run.for_each(terms.blocks.size(), kBlocksPerTask, [&](std::size_t /*worker*/, std::size_t k) {
      Word* key = keys_.data() + starts[k] * (words_ + 1);
      for_each_row(terms.blocks[k].span(), terms.shape, [&](const Word* row) {
        make_key(row, key);
        key[words_] = __builtin_bit_cast(Word, row);
        key += words_ + 1;
      });
    });
  }

  Entry operator[](std::size_t k) const {
    const Word* const key = keys_.data() + k * (words_ + 1);
    return {key[0], key};
  }
  const Word* row_of(Entry entry) const {
    return __builtin_bit_cast(const Word*, entry.key[words_]);
  }
  auto order() const {
    return [words = words_](const Entry& a, const Entry& b) {
      if (a.head != b.head) return a.head < b.head;
      return std::lexicographical_compare(a.key + 1, a.key + words, b.key + 1, b.key + words);
    };
  }

 private:
  std::size_t words_;
  Buffer<Word> keys_;
};

/// Entries that cut the order into about even parts.
std::vector<Entry> dividers(const Keys& keys, std::size_t count, std::size_t parts) {
  constexpr std::size_t kSamplesPerPart = 8;
  std::vector<Entry> sample;
  for (std::size_t k = 0; k < (parts - 1) * kSamplesPerPart; ++k)
    sample.push_back(keys[mix(1, k) % count]);
  std::sort(sample.begin(), sample.end(), keys.order());
  for (std::size_t k = 0; k + 1 < parts; ++k)
    sample[k] = sample[k * kSamplesPerPart + kSamplesPerPart / 2];
  sample.resize(parts - 1);
  return sample;
}

}  // namespace

/// A sample sort: threads deal the rows into parts, and then sort a part each.
std::vector<const Word*> sorted_rows(Run& run, const Layout& layout, const Terms& terms,
                                     std::size_t limit) {
  constexpr std::size_t kMostParts = 4096;
  constexpr std::size_t kMostSlices = 256;
  const std::size_t count = terms.size();
  if ((limit = std::min(limit, count)) == 0) return {};
  const Keys keys(run, layout, terms);
  const auto before = keys.order();
  const std::size_t parts = std::min(speed_switches.sorted_part_rows.pieces(count), kMostParts);
  const std::size_t slices = std::min(parts, kMostSlices);
  const std::vector<Entry> cuts = dividers(keys, count, parts);
  const auto for_each_key = [&](auto visit) {
    run.parallel(slices, [&](std::size_t /*worker*/, std::size_t slice) {
      for (std::size_t k = count * slice / slices; k < count * (slice + 1) / slices; ++k)
        visit(slice * parts, k);
    });
  };

  Buffer<std::uint16_t> buffer;
  std::uint16_t* const part_of = buffer.reserve(count);
  std::vector<std::size_t> places(slices * parts);
  for_each_key([&](std::size_t first, std::size_t k) {
    part_of[k] = std::upper_bound(cuts.begin(), cuts.end(), keys[k], before) - cuts.begin();
    ++places[first + part_of[k]];
  });
  std::vector<std::size_t> starts{0};
  while (starts.back() < limit) {
    std::size_t place = starts.back();
    for (std::size_t at = starts.size() - 1; at < places.size(); at += parts)
      place += std::exchange(places[at], place);
    starts.push_back(place);
  }
  const std::size_t wanted = starts.size() - 1;
  Buffer<Entry> dealt;
  Entry* const entries = dealt.reserve(starts.back());
  for_each_key([&](std::size_t first, std::size_t k) {
    if (part_of[k] < wanted) entries[places[first + part_of[k]]++] = keys[k];
  });

  auto rows = zeros<const Word*>(run, limit);
  run.parallel(wanted, [&](std::size_t /*worker*/, std::size_t part) {
    const std::size_t end = std::min(starts[part + 1], limit);
    std::nth_element(entries + starts[part], entries + end, entries + starts[part + 1], before);
    std::sort(entries + starts[part], entries + end, before);
    for (std::size_t k = starts[part]; k < end; ++k) rows[k] = keys.row_of(entries[k]);
  });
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
