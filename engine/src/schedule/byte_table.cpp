#include "schedule/byte_table.hpp"

#include <algorithm>
#include <bit>

namespace paulium::engine {

static_assert(std::endian::native == std::endian::little, "bytes are read from the low end");

ByteTable::ByteTable(const BitTable& columns, std::size_t words) {
  if (columns.mask.size() > kMostWords) return;
  for_each_bit(columns.mask, [&](std::size_t word, Word bit) {
    const Word* const column = columns.row(word, bit);
    if (std::any_of(column, column + columns.row_words, [](Word part) { return part != 0; }))
      halves_ |= 1U << (2 * word + lowest_bit(bit) / 32);
  });
  const std::size_t width = std::bit_ceil(words);
  lines_.resize(4 * stride(width) * count_bits(halves_) / 8);
  auto* rows = reinterpret_cast<Word*>(lines_.data());
  for (std::size_t byte = 0; byte < 8 * columns.mask.size(); ++byte) {
    if ((halves_ >> byte / 4 & 1) == 0) continue;
    for (std::size_t value = 1; value < 256; value *= 2) {
      const Word bit = columns.mask[byte / 8] & Word{value} << 8 * (byte % 8);
      // The values with this as their highest bit, in whole lines as soon as they fill them.
      Line column{};
      for (std::size_t w = 0; bit != 0 && w < columns.row_words; ++w) {
        for (std::size_t at = w; at < 8; at += width)
          column.words[at] = columns.row(byte / 8, bit)[w];
      }
      const std::size_t known = value * width;
      for (std::size_t at = 0; known < 8 && at < known; ++at)
        rows[known + at] = rows[at] ^ column.words[at];
      auto* const lines = reinterpret_cast<Line*>(rows);
      for (std::size_t k = 0; k < known / 8; ++k) {
        Line line = lines[k];
        for (std::size_t w = 0; w < 8; ++w) line.words[w] ^= column.words[w];
        lines[known / 8 + k] = line;
      }
    }
    rows += stride(width);
  }
}

}  // namespace paulium::engine
