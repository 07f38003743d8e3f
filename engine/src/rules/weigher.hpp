#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "paulium/algebra/weight.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// A weight is a count of bits in the string's image under a linear map, so the image of a product
/// is an XOR. `Array` owns the tables, or views them on a device.
template <template <class...> class Array>
struct WeightTables {
  /// Whether a string is its own image.
  PAULIUM_PORTABLE bool is_direct() const { return weight != Weight::majorana; }

  /// For Majorana weights, it has a bit for each of a mode's two operators. This gives `count` of
  /// its words, from the `first`.
  template <class String>
  PAULIUM_PORTABLE void image(String string, std::size_t words, Word* __restrict to,
                              std::size_t first, std::size_t count) const {
    for (std::size_t w = 0; w < count; ++w)
      to[w] = string[first + w] ^ (is_direct() ? 0 : string[first + w] >> 32);
    if (is_direct()) return;
    for (std::size_t at = 0; at < words; ++at) {
      for (Word rest = string[at] & kLowHalf; rest != 0; rest &= rest - 1) {
        const Word* const lower = below.data() + (at * kQubitsPerWord + lowest_bit(rest)) * words;
        for (std::size_t w = 0; w < count; ++w) to[w] ^= lower[first + w];
      }
    }
  }
  PAULIUM_INLINE void image(const Word* string, std::size_t words, Word* __restrict to) const {
    image(string, words, to, 0, words);
  }

  /// `word_at(w)` gives the words of an image.
  template <class WordAt>
  PAULIUM_PORTABLE std::size_t count(std::size_t words, WordAt word_at) const {
    std::size_t bits = 0;
    for (std::size_t w = 0; w < words; ++w) {
      const Word word = word_at(w);
      bits += count_bits((word | (word >> 32 & folded)) & counted);
    }
    return bits + ((0 - bits % 2) & odd_extra);
  }

  /// The same with the modes that have no slot.
  template <class String, class WordAt>
  PAULIUM_PORTABLE std::size_t weigh(String string, std::size_t words, WordAt word_at) const {
    std::size_t total = count(words, word_at);
    // Unpaired modes take turns, from the top down, to fill and to empty the skipped ones below.
    for (std::size_t w = 0; w < words && skips_modes; ++w) {
      const Word empties = (word_at(w) ^ string[w]) >> 32;
      for (Word rest = string[w] & kLowHalf; rest != 0; rest &= rest - 1) {
        const std::size_t pairs = skipped[w * kQubitsPerWord + lowest_bit(rest)];
        total += (empties >> lowest_bit(rest) & 1) != 0 ? 0 - 2 * pairs : 2 * pairs;
      }
    }
    return total;
  }

  Weight weight = Weight::pauli;
  Word folded = kLowHalf;
  Word counted = kLowHalf;
  /// The operators that a string of odd weight has on the modes under the lowest with a slot.
  std::size_t odd_extra = 0;
  /// Whether a mode between two others has no slot.
  bool skips_modes = false;
  /// For each slot, both bits of the slots with lower qubits.
  Array<Word> below{};
  /// For each slot, the modes between the lowest and its own that have none.
  Array<std::uint32_t> skipped{};
};

/// Weighs the strings of one layout.
class Weigher : public WeightTables<std::vector> {
 public:
  Weigher() = default;
  Weigher(Weight kind, const Layout& layout);

  std::size_t operator()(const Word* string) const;

  /// For Majorana weights, a layout may be too wide.
  PAULIUM_INLINE bool has_tables() const { return has_tables_; }
  /// Whether `image` and `count` give the weight.
  PAULIUM_INLINE bool has_images() const { return has_tables_ && !skips_modes; }

 private:
  Layout layout_;
  bool has_tables_ = true;
};

}  // namespace paulium::engine
