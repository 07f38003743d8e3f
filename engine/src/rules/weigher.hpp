#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "paulium/algebra/weight.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Weighs the strings of one layout. A weight is a count of bits in the string's image under a
/// linear map, so the image of a product is an XOR.
class Weigher {
 public:
  Weigher() = default;
  Weigher(Weight weight, const Layout& layout);

  std::size_t operator()(const Word* string) const;

  /// Whether a string is its own image.
  PAULIUM_INLINE bool is_direct() const { return weight_ != Weight::majorana; }
  /// Whether `image` and `count` give the weight. Majorana weights need a layout that is not too
  /// wide, and that skips no mode between two others.
  PAULIUM_INLINE bool has_images() const { return has_images_; }

  /// For Majorana weights, it has a bit for each of a mode's two operators.
  PAULIUM_INLINE void image(const Word* string, std::size_t words, Word* __restrict to) const {
    for (std::size_t w = 0; w < words; ++w) to[w] = string[w] ^ (is_direct() ? 0 : string[w] >> 32);
    if (is_direct()) return;
    for (std::size_t at = 0; at < words; ++at) {
      for (Word rest = string[at] & kLowHalf; rest != 0; rest &= rest - 1) {
        const Word* const below = below_.data() + (at * kQubitsPerWord + lowest_bit(rest)) * words;
        for (std::size_t w = 0; w < words; ++w) to[w] ^= below[w];
      }
    }
  }

  /// `word_at(w)` gives the words of an image.
  template <class WordAt>
  PAULIUM_INLINE std::size_t count(std::size_t words, WordAt word_at) const {
    std::size_t bits = 0;
    for (std::size_t w = 0; w < words; ++w) {
      const Word word = word_at(w);
      bits += count_bits((word | (word >> 32 & folded_)) & counted_);
    }
    return bits + ((0 - bits % 2) & odd_extra_);
  }

 private:
  Weight weight_ = Weight::pauli;
  Layout layout_;
  bool has_images_ = true;
  Word folded_ = kLowHalf;
  Word counted_ = kLowHalf;
  /// For each slot, both bits of the slots with lower qubits.
  std::vector<Word> below_;
  /// The operators that a string of odd weight has on the modes under the lowest with a slot.
  std::size_t odd_extra_ = 0;
  /// For each slot, the modes between that one and its own that have none.
  std::vector<std::uint32_t> skipped_;
};

}  // namespace paulium::engine
