#pragma once

#include <algorithm>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium::engine {

/// That of a product is the XOR of its factors'.
inline Word linear_hash(const PauliString& string) {
  Word hash = 0;
  for (const auto& [index, bits] : string.pieces()) {
    for (Word rest = bits; rest != 0; rest &= rest - 1) {
      hash ^= mix(1, 64 * index + lowest_bit(rest) + 2);
    }
  }
  return hash;
}

/// The dimension of a span of fewer than 64, judged from linear hashes. A collision only makes a
/// stage longer.
class HashedSpan {
 public:
  std::size_t dimension() const { return basis_.size(); }
  void clear() { basis_.clear(); }

  /// Returns whether the span grew.
  bool add(Word hash) {
    for (const Word row : basis_) hash = std::min(hash, hash ^ row);
    if (hash != 0) basis_.push_back(hash);
    return hash != 0;
  }

 private:
  std::vector<Word> basis_;
};

}  // namespace paulium::engine
