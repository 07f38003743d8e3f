#pragma once

#include <cstring>

#include "kernels/strings/string_table.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays)
/// A fixed linear map from a word to 32 bits, as the image of each value of each byte.
struct ByteImages {
  constexpr ByteImages() {
    for (unsigned bit = 0; bit < 64; ++bit) {
      const auto image = static_cast<Index>(mix(1, bit + 2) >> 32);
      for (unsigned byte = 0; byte < 256; ++byte) {
        images[bit / 8][byte] ^= (byte >> bit % 8 & 1) != 0 ? image : 0;
      }
    }
  }
  Index images[8][256]{};
};
// NOLINTEND(modernize-avoid-c-arrays)
inline constexpr ByteImages kByteImages;

/// Tells at once, for most products of a table's strings with a generator, that the table lacks
/// them. It has a bit for each value of a linear hash, so a product's hash is an XOR.
template <class Simd, unsigned K>
class Presence {
 public:
  Presence(Strings<K> strings, PresenceSpace& space) : strings_(strings), space_(&space) {}

  /// After the table has been renumbered.
  void forget() { end_ = 0; }

  /// Shortens a list of the table's strings to those whose product it may have.
  [[gnu::noinline]] std::size_t keep_likely(const StringTable<Simd, K>& table,
                                            const Word* generator, Index* listed,
                                            std::size_t count) {
    update(table);
    const Index shift = hash(generator);
    const Index mask = mask_;
    std::size_t likely = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const Index place = hashes_[listed[likely] = listed[k]] ^ shift;
      likely += bits_[(place & mask) / 64] >> place % 64 & 1;
    }
    return likely;
  }

 private:
  static constexpr std::size_t kLeastBits = 16;

  /// Catches up with the strings that have been added.
  void update(const StringTable<Simd, K>& table) {
    hashes_ = space_->hashes.reserve(table.end(), end_);
    Index unmarked = end_;
    for (; end_ < table.end(); ++end_) hashes_[end_] = hash(table[end_]);
    if (unmarked == 0 || std::size_t{end_} * kLeastBits > mask_) {
      const std::size_t bits = std::size_t{4} << (63 - __builtin_clzll(end_ * kLeastBits | 64));
      mask_ = static_cast<Index>(bits - 1);
      bits_ = space_->bits.reserve(bits / 64);
      std::memset(bits_, 0, bits / 8);
      unmarked = 0;
    }
    for (; unmarked < end_; ++unmarked) {
      bits_[(hashes_[unmarked] & mask_) / 64] |= Word{1} << hashes_[unmarked] % 64;
    }
  }

  PAULIUM_INLINE Index hash(const Word* string) const {
    Index sum = 0;
    for (std::size_t w = 0; w < strings_.words(); ++w) {
      if constexpr (requires { Simd::checksum(0, 0); }) {
        sum = static_cast<Index>(Simd::checksum(sum, string[w]));
      } else {
        sum = sum << 11 | sum >> 21;
        for (unsigned k = 0; k < 8; ++k) sum ^= kByteImages.images[k][string[w] >> 8 * k & 255];
      }
    }
    return sum;
  }

  Strings<K> strings_;
  PresenceSpace* space_;
  Index* hashes_ = nullptr;
  Word* bits_ = nullptr;
  Index mask_ = 0;
  Index end_ = 0;
};

}  // namespace paulium::engine
