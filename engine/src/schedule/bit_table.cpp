#include "schedule/bit_table.hpp"

#include <utility>

namespace paulium::engine {

BitTable::BitTable(std::vector<Word> bits, std::size_t words_in_row)
    : BitRows{.mask = std::move(bits), .row_words = words_in_row} {
  std::size_t count = 0;
  for (const Word word : mask) {
    first.push_back(count);
    count += count_bits(word);
  }
  rows.resize(count * row_words);
}

BitTable incidence_table(std::span<const Word> masks, std::size_t words) {
  std::vector<Word> any(words);
  for (std::size_t k = 0; k < masks.size(); ++k) any[k % words] |= masks[k];
  const std::size_t count = masks.size() / words;
  BitTable table(std::move(any), (count + 63) / 64);
  for (std::size_t k = 0; k < count; ++k) {
    for_each_bit(masks.subspan(k * words, words), [&](std::size_t word, Word bit) {
      table.rows[table.offset(word, bit) + k / 64] |= Word{1} << k % 64;
    });
  }
  return table;
}

BitTable syndrome_table(std::span<const Word> strings, std::size_t words) {
  std::vector<Word> swapped(strings.begin(), strings.end());
  for (Word& word : swapped) word = swap_halves(word);
  return incidence_table(swapped, words);
}

}  // namespace paulium::engine
