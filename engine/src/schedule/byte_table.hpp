#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "schedule/bit_table.hpp"
#include "simd/word_lanes.hpp"

namespace paulium::engine {

/// A linear map of a short string, as the image of each value of each byte. It takes the same few
/// lookups for every string, where a `BitTable` takes one for each bit and a branch that is hard to
/// predict.
class ByteTable {
 public:
  static constexpr std::size_t kMostWords = 4;

  ByteTable() = default;
  /// Stays empty if the strings are too long. Images are padded to `words` words.
  ByteTable(const BitTable& columns, std::size_t words);

  PAULIUM_INLINE bool empty() const { return halves_ == 0; }

  /// Adds the image of a string of K words to `sum`, or with `Stores` puts it there. Images have
  /// `Words` words.
  template <class Simd, unsigned K, unsigned Words, bool Stores = false>
  PAULIUM_INLINE void add_image(const Word* string, Word* sum) const {
    constexpr unsigned kRow = Words > 4 ? 8 : Words > 2 ? 4 : Words;
    constexpr unsigned kWidth = kRow < Simd::kWidth ? kRow : Simd::kWidth;
    using Part = typename Vector<Word, kWidth>::Type;
    Part parts[kRow / kWidth]{};  // NOLINT(modernize-avoid-c-arrays)
    const auto* rows = reinterpret_cast<const Word*>(lines_.data());
    const auto* const bytes = reinterpret_cast<const unsigned char*>(string);
#pragma GCC unroll 8
    for (unsigned half = 0; half < 2 * K; ++half) {
      if ((halves_ >> half & 1) == 0) continue;
      for (std::size_t k = 0; k < 4; ++k) {
        const Word* const row = rows + k * stride(kRow) + bytes[4 * half + k] * std::size_t{kRow};
        for (std::size_t p = 0; p < kRow / kWidth; ++p) {
          Part part;
          std::memcpy(&part, row + p * kWidth, sizeof part);
          parts[p] ^= part;
        }
      }
      rows += 4 * stride(kRow);
    }
    if constexpr (Stores) return static_cast<void>(std::memcpy(sum, parts, Words * sizeof(Word)));
#pragma GCC unroll 8
    for (unsigned w = 0; w < Words; ++w) sum[w] ^= parts[w / kWidth][w % kWidth];
  }

 private:
  struct alignas(64) Line {
    std::array<Word, 8> words;
  };

  /// The words for one byte. The gap keeps the rows of zeros out of one set of the cache.
  PAULIUM_INLINE static constexpr std::size_t stride(std::size_t row) { return 256 * row + 40; }

  std::vector<Line> lines_;
  /// The halves of words that the map reads. Only those have rows.
  unsigned halves_ = 0;
};

}  // namespace paulium::engine
