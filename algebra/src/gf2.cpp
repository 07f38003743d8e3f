#include "paulium/algebra/gf2.hpp"

#include <algorithm>

namespace paulium {

EchelonBasis::EchelonBasis(std::size_t words) : pivots_(words), row_of_bit_(64 * words) {}

std::span<const Word> EchelonBasis::row(std::size_t bit) const {
  return std::span(rows_).subspan(row_of_bit_[bit] * pivots_.size(), pivots_.size());
}

void EchelonBasis::reduce(std::span<Word> vector) const {
  for (std::size_t w = 0; w < pivots_.size(); ++w) {
    for (Word rest = vector[w] & pivots_[w]; rest != 0; rest &= rest - 1) {
      const auto pivot_row = row(64 * w + lowest_bit(rest));
      for (std::size_t k = 0; k < pivots_.size(); ++k) vector[k] ^= pivot_row[k];
    }
  }
}

bool EchelonBasis::insert(std::span<const Word> vector) {
  const std::size_t words = pivots_.size();
  scratch_.assign(vector.begin(), vector.end());
  reduce(scratch_);
  const auto lead = std::find_if(scratch_.begin(), scratch_.end(), [](Word w) { return w != 0; });
  if (lead == scratch_.end()) return false;

  const auto word = static_cast<std::size_t>(lead - scratch_.begin());
  const unsigned bit = lowest_bit(*lead);
  for (std::size_t start = 0; start < rows_.size(); start += words) {
    if ((rows_[start + word] >> bit & 1) == 0) continue;
    for (std::size_t k = word; k < words; ++k) rows_[start + k] ^= scratch_[k];
  }
  row_of_bit_[64 * word + bit] = static_cast<std::uint32_t>(dimension());
  pivots_[word] |= Word{1} << bit;
  rows_.insert(rows_.end(), scratch_.begin(), scratch_.end());
  return true;
}

}  // namespace paulium
