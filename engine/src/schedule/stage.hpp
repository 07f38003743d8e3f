// A stage as the kernels read it: strings and masks in slots, in flat arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "paulium/algebra/gf2.hpp"
#include "schedule/planner.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// A row of words for each bit of a mask: the columns of a sparse linear map.
struct BitTable {
  BitTable() = default;
  /// All rows start as zero.
  BitTable(std::vector<Word> bits, std::size_t words_in_row);

  /// The row of the lowest bit of `bits`, which is part of mask[word].
  PAULIUM_INLINE std::size_t offset(std::size_t word, Word bits) const {
    return (first[word] + count_bits(mask[word] & ((bits - 1) & ~bits))) * row_words;
  }
  PAULIUM_INLINE const Word* row(std::size_t word, Word bits) const {
    return rows.data() + offset(word, bits);
  }

  std::vector<Word> mask;
  std::vector<std::size_t> first;
  std::vector<Word> rows;
  std::size_t row_words = 0;
};

/// For each bit of a string, which of these strings it anticommutes with.
BitTable syndrome_table(std::span<const Word> strings, std::size_t words);

/// The cosets of a subspace. A string's label is the member of its coset that has no pivot bit.
struct Partition {
  /// Every string is a coset of its own.
  explicit Partition(std::size_t words = 1);
  explicit Partition(const EchelonBasis& span);

  std::vector<Word> pivots;
  /// For the pivots whose basis vector has more bits: those other bits.
  BitTable rest;
  std::size_t dimension = 0;
};

struct Step {
  double cos = 1;
  double sin = 0;
  /// The generator's number of Y's.
  unsigned y_count = 0;
  /// Two of its pivot bits, or one of them twice.
  std::array<std::uint32_t, 2> pivots{};
};

/// A Clifford. For each X or Z bit that it changes: the image as i^k X^x Z^z, as words and then k.
struct CliffordMap {
  BitTable images;
};

/// The terms that cannot contribute to an expectation value in a product state. `mask` has the
/// bits of the letters that anticommute with the state's, on the qubits where no later operation
/// can change that.
PAULIUM_INLINE Word misaligned(Word string, Word mask) {
  return ((string & mask) ^ (string & mask) >> 32) & kLowHalf;
}

struct Stage {
  /// No operations, and every string a coset of its own.
  explicit Stage(Layout slots = {});
  /// Frees the slots outside `support`, and gives one to each qubit that the stage can reach.
  Stage(const Program& program, Plan chosen, const Support& support, Layout slots);

  PAULIUM_INLINE const Word* generator(std::size_t step) const {
    return generators.data() + step * words;
  }

  Plan plan;
  Layout layout;
  std::size_t words = 1;
  Partition partition;
  std::vector<Step> steps;
  std::vector<Word> generators;
  /// In a commuting stage, for each bit of a string: the steps that it anticommutes with.
  BitTable syndromes;
  std::vector<CliffordMap> tail;

  /// Whether a coset may be dropped whole when a bound shows that none of it would survive.
  bool prune = false;
  /// If not empty, terms that are `misaligned` with it are skipped.
  std::vector<Word> settled;
};

}  // namespace paulium::engine
