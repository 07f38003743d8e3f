// The chances of sampling. Each is a hash of the string, the gate and the seed, so no draw depends
// on the threads, the ranks or the layout.
#pragma once

#include <cstddef>
#include <vector>

#include "simd/word_lanes.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

class Sampler {
 public:
  Sampler() = default;
  Sampler(Word seed, const Layout& layout);

  /// It is linear, so that of a product is an XOR.
  PAULIUM_INLINE Word hash(const Word* string, std::size_t words) const {
    Word sum = 0;
    for (std::size_t w = 0; w < words; ++w) {
      const Word* const table = nibbles_.data() + 256 * w;
      for (unsigned k = 0; k < 16; ++k) sum ^= table[16 * k + (string[w] >> 4 * k & 15)];
    }
    return sum;
  }

  /// For the draws after this many gates.
  PAULIUM_INLINE Word key(Word gates) const { return random_word(seed_, 2 * gates + 1); }

  /// A number in (0, 1) for each hash.
  template <class Simd>
  PAULIUM_INLINE static typename Simd::Batch draw(typename WordLanes<Simd>::Words hashes,
                                                  Word key) {
    using Batch = typename Simd::Batch;
    constexpr Word kOneAndHalfAStep = 0x3FF0000000080000;
    hashes ^= key;
    const auto product = (hashes & kLowHalf) * (hashes >> 32);
    const auto bits = ((product ^ product >> 32) + (mix(1, key) >> 32)) & kLowHalf;
    return __builtin_bit_cast(Batch, bits << 20 | kOneAndHalfAStep) - Batch(1.0);
  }

 private:
  PAULIUM_INLINE static Word random_word(Word seed, Word index) {
    const Word word = mix(mix(0x243F6A8885A308D3, seed), index);
    return word ^ word >> 32;
  }

  Word seed_ = 0;
  /// The hash of each value of each four bits of a string.
  std::vector<Word> nibbles_;
};

}  // namespace paulium::engine
