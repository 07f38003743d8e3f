#pragma once

#include <cstring>

#include "kernels/strings/strings.hpp"

namespace paulium::engine {

/// Numbers distinct strings from 1, in the order in which they are added. 0 means absent.
///
/// The table is kept sparse. Then a lookup almost always ends at its first probe, found or not,
/// and its one branch is predictable.
template <class Simd, unsigned K>
class StringTable {
 public:
  /// `sparsity` is the least number of slots for each string. A table that is seldom emptied gains
  /// by starting with `least_slots`: while it is small, it neither collides nor rehashes.
  StringTable(Strings<K> strings, TableSpace& space, Index sparsity, std::size_t least_slots = 0)
      : strings_(strings),
        space_(&space),
        sparsity_(sparsity),
        least_mask_(least_slots > 16 ? static_cast<Index>(least_slots - 1) : 15) {}

  /// One past the last number in use.
  Index end() const { return end_; }
  const Word* operator[](Index number) const { return keys_ + number * strings_.words(); }

  std::size_t bytes() const {
    return end_ * strings_.words() * sizeof(Word) + mask_ * sizeof(Index);
  }

  /// Empties the table, and makes room for `count` strings.
  void reset(std::size_t count) {
    end_ = 1;
    reserve_keys(count);
    strings_.clear(keys_);
    clear_slots(count);
  }

  /// Makes room for `count` more strings.
  void reserve(std::size_t count) {
    reserve_keys(count);
    if ((end_ + count) * sparsity_ > std::size_t{mask_} + 1) rehash(2 * (end_ + count));
  }

  PAULIUM_INLINE Index find(const Word* string) const { return slots_[probe(string)]; }

  /// The string's number, which is `end()` if it is new.
  PAULIUM_INLINE Index intern(const Word* string) {
    const Index slot = probe(string);
    const Index found = slots_[slot];
    strings_.copy(string, keys_ + end_ * strings_.words());
    const Index fresh = static_cast<Index>(found == 0);
    const Index number = found | (end_ & (0 - fresh));
    end_ += fresh;
    slots_[slot] = number;
    return number;
  }

  /// The same, where most strings are known. It branches, so lookups need not wait for each other.
  PAULIUM_INLINE Index intern_known(const Word* string) {
    const Index slot = probe(string);
    if (slots_[slot] != 0) [[likely]] {
      return slots_[slot];
    }
    strings_.copy(string, keys_ + end_ * strings_.words());
    return slots_[slot] = end_++;
  }

  /// For a string that is not in the table.
  PAULIUM_INLINE void add(const Word* string) {
    strings_.copy(string, keys_ + end_ * strings_.words());
    place(string, end_++);
  }

  /// Renumbers the strings for which `keep(number, new_number)` is true, and forgets the rest.
  template <class Keep>
  void filter(Keep keep) {
    Index kept = 1;
    for (Index number = 1; number < end_; ++number) {
      strings_.copy((*this)[number], keys_ + kept * strings_.words());
      kept += static_cast<Index>(keep(number, kept));
    }
    end_ = kept;
    rehash(end_);
  }

 private:
  /// No result depends on it, so it may differ between instruction sets.
  PAULIUM_INLINE Index hash(const Word* string) const {
    if constexpr (requires { Simd::checksum(0, 0); }) {
      Word sum = 0;
      for (std::size_t w = 0; w < strings_.words(); ++w) sum = Simd::checksum(sum, string[w]);
      return static_cast<Index>(sum);
    }
    return static_cast<Index>(strings_.hash(string));
  }

  PAULIUM_INLINE Index probe(const Word* string) const {
    for (Index slot = hash(string);; ++slot) {
      const Index found = slots_[slot &= mask_];
      // One test, not two: each half of it alone is unpredictable.
      Word other =
          strings_.difference((*this)[found], string) & (0 - static_cast<Word>(found != 0));
      asm("" : "+r"(other));
      if (other == 0) [[likely]] {
        return slot;
      }
    }
  }

  PAULIUM_INLINE void place(const Word* string, Index number) {
    Index slot = hash(string);
    while (slots_[slot &= mask_] != 0) ++slot;
    slots_[slot] = number;
  }

  void reserve_keys(std::size_t count) {
    if ((end_ + count) * sparsity_ > kMaxSlots / 2) refuse_memory(count * sizeof(Word));
    keys_ = space_->keys.reserve((end_ + count + 1) * strings_.words(), end_ * strings_.words());
  }

  void clear_slots(std::size_t count) {
    const std::size_t slots = std::size_t{2}
                              << (63 - __builtin_clzll(count * sparsity_ | least_mask_));
    slots_ = space_->slots.reserve(slots);
    mask_ = static_cast<Index>(slots - 1);
    std::memset(slots_, 0, slots * sizeof(Index));
  }

  void rehash(std::size_t count) {
    clear_slots(count);
    for (Index number = 1; number < end_; ++number) place((*this)[number], number);
  }

  static constexpr std::size_t kMaxSlots = std::size_t{1} << 31;

  Strings<K> strings_;
  TableSpace* space_;
  Index sparsity_;
  Index least_mask_;
  Word* keys_ = nullptr;
  Index* slots_ = nullptr;
  Index mask_ = 0;
  Index end_ = 1;
};

}  // namespace paulium::engine
