#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium {

/// A subspace of bit vectors, kept as a basis in reduced row echelon form: each row has a pivot
/// bit that no other row has.
class EchelonBasis {
 public:
  explicit EchelonBasis(std::size_t words);

  /// Adds a vector to the span. Returns whether the dimension grew.
  bool insert(std::span<const Word> vector);
  /// Replaces a vector by the one member of its coset that has no pivot bit.
  void reduce(std::span<Word> vector) const;

  std::size_t dimension() const { return rows_.size() / pivots_.size(); }
  std::span<const Word> pivots() const { return pivots_; }
  /// The row whose pivot is `bit`, counted across words.
  std::span<const Word> row(std::size_t bit) const;

 private:
  std::vector<Word> pivots_;
  std::vector<Word> rows_;
  std::vector<std::uint32_t> row_of_bit_;
  std::vector<Word> scratch_;
};

}  // namespace paulium
