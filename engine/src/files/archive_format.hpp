// What the writer and the reader of archives must agree on.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine::archive_format {

static_assert(std::endian::native == std::endian::little);
inline constexpr Word kMagic =
    std::bit_cast<Word>(std::array{'P', 'A', 'U', 'L', 'I', 'U', 'M', '\n'});
inline constexpr Word kFormatVersion = 1;

/// The first words of the file.
enum Field : std::uint8_t { magic, version, header_words, header_sum, rows_sum, kFields };

/// The checksum of words that start at `place`. Those of a file's parts add up to the whole's.
inline Word checksum(std::size_t place, std::span<const Word> words) {
  Word sum = 0;
  for (const Word word : words) {
    Word hash = word + ++place * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0xD1B54A32D192ED03;
    sum += hash ^ hash >> 32;
  }
  return sum;
}

inline Word header_checksum(std::vector<Word> header) {
  header[header_sum] = 0;
  return checksum(0, header);
}

}  // namespace paulium::engine::archive_format
