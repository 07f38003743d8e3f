// Factors as the product kernels read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedule/stage.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// A GF(2)-linear hash into 2^bits classes: the class of a product is the XOR of its factors'.
struct LinearHash {
  LinearHash(std::size_t words_in_row, unsigned bit_count);

  PAULIUM_INLINE std::uint32_t operator()(const Word* string) const {
    std::uint32_t hash = 0;
    for (unsigned bit = 0; bit < bits; ++bit) {
      Word overlap = 0;
      for (std::size_t w = 0; w < words; ++w) overlap ^= string[w] & masks[bit * words + w];
      hash |= parity(overlap) << bit;
    }
    return hash;
  }
  std::size_t classes() const { return std::size_t{1} << bits; }

  std::size_t words;
  unsigned bits;
  std::vector<Word> masks;
};

/// Rows with complex coefficients, sorted by class. Class c starts at row `starts[c]`.
struct ClassedRows {
  /// Keeps the order of the rows within each class. `order` gets the old place of each.
  ClassedRows(const std::vector<Word>& unsorted, const LinearHash& hash);

  std::vector<Word> rows;
  std::vector<std::uint32_t> classes;
  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> order;
};

/// The pairs of strings that a product keeps.
enum class Pairing : std::uint8_t { all, commuting, anticommuting };

/// Two whole factors. Class k of the product draws only on classes i and i ^ k of theirs.
struct FactorPair {
  const ClassedRows& left;
  const ClassedRows& right;
  Pairing pairing;
  /// The factors are equal, and only commuting pairs count, so half of those are enough.
  bool square;
};

/// A map that takes a string P to a sum of multiples of P·Q, with one row for each Q.
struct ActionTable {
  ClassedRows actions;
  /// For each bit of P, the actions whose trigger it anticommutes with.
  BitTable syndromes;
  /// The actions that fire when P commutes with their trigger, and not when it anticommutes.
  std::vector<Word> inverted;
  LinearHash hash;
  /// If not 0, the results fall in this many classes by counts of letters, and not by `hash`.
  std::uint32_t invariant_classes = 0;
  std::vector<Word> swapped_triggers{};
};

}  // namespace paulium::engine
