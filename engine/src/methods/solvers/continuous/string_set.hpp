#pragma once

#include <cstdint>
#include <span>

#include "paulium/algebra/words.hpp"
#include "storage/counted_vector.hpp"

namespace paulium::engine {

/// Calls `body` with the number of words as a constant, or with 0 if they are many.
template <class Body>
void with_few_words(std::size_t words, Body body) {
  if (words == 1) return body.template operator()<1>();
  if (words == 2) return body.template operator()<2>();
  if (words == 3) return body.template operator()<3>();
  body.template operator()<0>();
}

/// Numbers strings from 1, in the order in which they are added. A lookup that fails reads only
/// one word of tags, and the tags of a million strings fit in a cache.
class StringSet {
 public:
  StringSet(std::size_t words, std::size_t expected);

  /// One past the last number.
  std::size_t end() const { return end_; }
  const Word* operator[](std::size_t number) const { return &strings_[number * words_]; }
  std::span<const Word> between(std::size_t first, std::size_t end) const {
    return {(*this)[first], (end - first) * words_};
  }

  /// Gives the number of each of `count` strings that lie `stride` words apart. New ones are added.
  void add(const Word* strings, std::size_t count, std::size_t stride, std::uint32_t* numbers);
  /// The same for strings that lie side by side, with 0 for new ones. Any threads may call it.
  void find(const Word* strings, std::size_t count, std::uint32_t* numbers) const;

 private:
  /// A bucket has eight places, each with a byte of `tags_` that is 0 while it is free.
  static constexpr std::size_t kPlaces = 8;

  std::size_t bucket_of(Word hash) const { return (hash & kLowHalf) * tags_.size() >> 32; }
  void reserve(std::size_t count);
  /// The place that has the string, or the free one where it belongs.
  template <unsigned K>
  std::size_t place_of(const Word* string, Word hash) const;
  void fill(std::size_t place, Word hash, std::size_t number);
  template <unsigned K>
  void find_few(const Word* strings, std::size_t count, std::uint32_t* numbers) const;

  std::size_t words_;
  std::size_t end_ = 1;
  CountedVector<Word> strings_;
  CountedVector<Word> tags_;
  CountedVector<std::uint32_t> numbers_;
};

}  // namespace paulium::engine
