#include "methods/solvers/continuous/string_set.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "kernels/strings/strings.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kMostPerBucket = 3;
/// Strings are looked up this many at a time, so that their reads from memory overlap.
constexpr std::size_t kFew = 128;
constexpr Word kLowBits = 0x0101010101010101;
constexpr Word kHighBits = kLowBits << 7;

Word tag_of(Word hash) { return (hash >> 32 & 0x7F) | 0x80; }

/// The top bit of each byte that has the hash's tag. Only the lowest is sure to be right.
Word matches(Word tags, Word hash) {
  const Word differences = tags ^ kLowBits * tag_of(hash);
  return (differences - kLowBits) & ~differences & kHighBits;
}

}  // namespace

StringSet::StringSet(std::size_t words, std::size_t expected) : words_(words) { reserve(expected); }

template <unsigned K>
std::size_t StringSet::place_of(const Word* string, Word hash) const {
  for (std::size_t bucket = bucket_of(hash);; bucket = (bucket + 1) % tags_.size()) {
    for (Word rest = matches(tags_[bucket], hash); rest != 0; rest &= rest - 1) {
      const std::size_t place = kPlaces * bucket + lowest_bit(rest) / 8;
      if (Strings<K>(words_).difference((*this)[numbers_[place]], string) == 0) return place;
    }
    if (const Word free = ~tags_[bucket] & kHighBits; free != 0)
      return kPlaces * bucket + lowest_bit(free) / 8;
  }
}

void StringSet::fill(std::size_t place, Word hash, std::size_t number) {
  tags_[place / kPlaces] |= tag_of(hash) << 8 * (place % kPlaces);
  numbers_[place] = static_cast<std::uint32_t>(number);
}

void StringSet::reserve(std::size_t count) {
  if (count < kMostPerBucket * tags_.size()) return;
  if (count >= std::size_t{1} << 31)
    throw std::length_error(
        "a step needs over two billion strings on one rank: truncate more, or use more ranks");
  tags_.assign(count / 2 + 1, 0);
  numbers_.assign(kPlaces * tags_.size(), 0);
  strings_.resize((kMostPerBucket * tags_.size() + 1) * words_);
  for (std::size_t number = 1; number < end_; ++number) {
    const Word hash = Strings<0>(words_).hash((*this)[number]);
    fill(place_of<0>((*this)[number], hash), hash, number);
  }
}

void StringSet::add(const Word* strings, std::size_t count, std::size_t stride,
                    std::uint32_t* numbers) {
  with_few_words(words_, [&]<unsigned K>() {
    const Strings<K> shape(words_);
    std::array<Word, kFew> hashes{};
    for (std::size_t first = 0; first < count; first += kFew) {
      reserve(end_ + kFew);
      const std::size_t few = std::min(kFew, count - first);
      for (std::size_t k = 0; k < few; ++k) {
        const std::size_t bucket =
            bucket_of(hashes[k] = shape.hash(strings + (first + k) * stride));
        __builtin_prefetch(&tags_[bucket]);
        __builtin_prefetch(&numbers_[kPlaces * bucket]);
      }
      for (std::size_t k = 0; k < few; ++k) {
        const Word* const string = strings + (first + k) * stride;
        const std::size_t place = place_of<K>(string, hashes[k]);
        if (numbers_[place] == 0) {
          shape.copy(string, &strings_[end_ * words_]);
          fill(place, hashes[k], end_++);
        }
        numbers[first + k] = numbers_[place];
      }
    }
  });
}

template <unsigned K>
void StringSet::find_few(const Word* strings, std::size_t count, std::uint32_t* numbers) const {
  const Strings<K> shape(words_);
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)
  std::array<Word, kFew> hashes;
  std::array<std::uint32_t, kFew> likely;
  std::array<std::size_t, kFew> places;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  for (std::size_t k = 0; k < count; ++k) {
    hashes[k] = shape.hash(strings + k * shape.words());
    __builtin_prefetch(&tags_[bucket_of(hashes[k])]);
  }
  // About half are found, so no branch may depend on that.
  std::size_t doubts = 0;
  for (std::uint32_t k = 0; k < count; ++k) {
    const std::size_t bucket = bucket_of(hashes[k]);
    const Word candidates = matches(tags_[bucket], hashes[k]) | (tags_[bucket] & Word{1} << 63);
    numbers[k] = 0;
    likely[doubts] = k;
    places[doubts] = kPlaces * bucket + lowest_bit(candidates | Word{1} << 63) / 8;
    doubts += static_cast<std::size_t>(candidates != 0);
  }
  for (std::size_t j = 0; j < doubts; ++j)
    __builtin_prefetch((*this)[numbers[likely[j]] = numbers_[places[j]]]);
  for (const std::uint32_t k : std::span(likely).first(doubts)) {
    const Word* const string = strings + k * shape.words();
    if (shape.difference(&strings_[numbers[k] * shape.words()], string) != 0) [[unlikely]]
      numbers[k] = numbers_[place_of<K>(string, hashes[k])];
  }
}

void StringSet::find(const Word* strings, std::size_t count, std::uint32_t* numbers) const {
  with_few_words(words_, [&]<unsigned K>() {
    for (std::size_t first = 0; first < count; first += kFew)
      find_few<K>(strings + first * words_, std::min(kFew, count - first), numbers + first);
  });
}

}  // namespace paulium::engine
