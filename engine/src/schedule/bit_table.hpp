#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// Calls `visit(word, bit)` for each set bit, with `bit` as a mask.
template <class Visit>
void for_each_bit(std::span<const Word> words, Visit visit) {
  for (std::size_t w = 0; w < words.size(); ++w) {
    for (Word rest = words[w]; rest != 0; rest &= rest - 1) visit(w, rest & -rest);
  }
}

/// A row of words for each bit of a mask: the columns of a sparse linear map. `Array` owns its
/// words, or views them on a device.
template <template <class...> class Array>
struct BitRows {
  /// The row of the lowest bit of `bits`, which is part of mask[word].
  PAULIUM_PORTABLE std::size_t offset(std::size_t word, Word bits) const {
    return (first[word] + count_bits(mask[word] & ((bits - 1) & ~bits))) * row_words;
  }
  PAULIUM_PORTABLE const Word* row(std::size_t word, Word bits) const {
    return rows.data() + offset(word, bits);
  }

  Array<Word> mask{};
  Array<std::size_t> first{};
  Array<Word> rows{};
  std::size_t row_words = 0;
};

struct BitTable : BitRows<std::vector> {
  BitTable() = default;
  /// All rows start as zero.
  BitTable(std::vector<Word> bits, std::size_t words_in_row);
};

/// For each bit of a string, which of these masks have it.
BitTable incidence_table(std::span<const Word> masks, std::size_t words);

/// For each bit of a string, which of these strings it anticommutes with.
BitTable syndrome_table(std::span<const Word> strings, std::size_t words);

}  // namespace paulium::engine
