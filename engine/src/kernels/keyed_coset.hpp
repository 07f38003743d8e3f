#pragma once

#include <utility>

#include "kernels/tiles.hpp"

namespace paulium::engine {

/// One coset of a commuting stage, as a list of real terms with exact keys.
///
/// The pivot bits tell the strings of a coset apart. Few of them differ between its terms or are
/// flipped by its active steps, so those few index a plain array, and a term's partner is one XOR
/// away. A step then computes each term from the old list into a new one, on full SIMD lanes.
/// Coefficients are in the basis of `Coset`, where a step's sign is linear in the key.
template <class Simd, unsigned K>
class KeyedCoset {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  using Words = typename Ints::Words;

 public:
  KeyedCoset(const Stage& stage, Workspace& space, Sink& sink)
      : stage_(stage), sink_(sink), space_(space.keyed), strings_(stage.words) {
    key_mask_ = space_.masks.reserve(2 * strings_.words());
    member_ = key_mask_ + strings_.words();
    // A kernel that was interrupted has left its terms there.
    if (space_.in_use) space_.clean_slots = 0;
  }

  Index size() const { return end_ - kFirst; }
  std::size_t bytes() const { return std::size_t{end_} * (strings_.words() + 4) * sizeof(Word); }

  /// Returns how many bits the key has.
  PAULIUM_INLINE unsigned choose_key(const Index* active, Index steps, const Word* const* rows,
                                     Index count) {
    Temporary<K> mask(key_mask_);
    Temporary<K> member(member_);
    strings_.clear(mask);
    strings_.copy(rows[0], member);
    for (Index k = 0; k < steps; ++k) {
      for (std::size_t w = 0; w < strings_.words(); ++w) mask[w] |= stage_.generator(active[k])[w];
    }
    for (Index k = 1; k < count; ++k) {
      for (std::size_t w = 0; w < strings_.words(); ++w) mask[w] |= rows[k][w] ^ member[w];
    }
    key_bits_ = 0;
    for (std::size_t w = 0; w < strings_.words(); ++w) {
      key_mask_[w] = mask[w] & stage_.partition.pivots[w];
      key_bits_ += count_bits(key_mask_[w]);
    }
    strings_.copy(member, member_);
    return key_bits_;
  }

  [[gnu::noinline]] void load(const Word* const* rows, Index count) {
    if (space_.clean_slots <= std::size_t{1} << key_bits_) clear_slots();
    space_.in_use = true;
    end_ = kFirst;
    if (kFirst + count > room_) grow(kFirst + count);
    const List list = list_;
    Temporary<K> mask(key_mask_);
    strings_.copy(key_mask_, mask);
    member_key_ = key_of(member_, mask);
    const std::size_t end = end_ = kFirst + count;
    clear_lanes(list.values, end - 1);
    for (std::size_t number = kFirst; number < end; ++number) {
      const Word* const row = rows[number - kFirst];
      const Word tag = add(list, number, row, key_of(row, mask));
      list.values[number] = signed_value(as_double(row[strings_.words()]), tag & kNegated);
    }
  }

  PAULIUM_INLINE void rotate(Index index) {
    if (2 * end_ > room_) grow(2 * end_);
    const Step& step = stage_.steps[index];
    const Word* const generator = stage_.generator(index);
    const Index shift = key_of(generator, key_mask_);

    // The sign is known for one member, and `signs` has the bits of a tag that change it.
    const Index flips = key_of(stage_.sign_pivots.data() + index * strings_.words(), key_mask_);
    const Word signs = Word{flips} << kKeyAt | Word{~step.y_count & 1} << 63;
    Word crossings = flips & member_key_;
    for (std::size_t w = 0; w < strings_.words(); ++w) crossings ^= generator[w] >> 32 & member_[w];
    const double sin =
        signed_value(step.sin, (parity(crossings) ^ step.y_count ^ step.y_count >> 1) & 1);
    const std::size_t born = flips == 0 ? turn<false>(step.cos, sin, shift, signs)
                                        : turn<true>(step.cos, sin, shift, signs);
    if (born > 0) add_children(born, generator, sin, shift, signs);
    std::swap(list_.values, list_.next_values);
  }

  /// Forgets zeros, and the terms for which `keep(string, value)` is false. It may change a value,
  /// whose sign is that of the basis inside.
  template <class Keep>
  void retain(Keep keep) {
    const List list = list_;
    Index kept = kFirst;
    for (Index number = kFirst; number < end_; ++number) {
      list.tags[kept] = list.tags[number];
      list.values[kept] = list.values[number];
      strings_.copy(string(list, number), string(list, kept));
      const Index key = list.keys[kept] = list.keys[number];
      const bool stays = list.values[kept] != 0 && keep(string(list, kept), list.values + kept);
      list.slots[key] = static_cast<TermNumber>(kept * static_cast<Index>(stays));
      kept += static_cast<Index>(stays);
    }
    end_ = kept;
    std::memset(list.values + kept, 0, Simd::kWidth * sizeof(double));
    space_.in_use = size() > 0;
  }

  /// Forgets the terms that have been dropped, if they are many.
  [[gnu::noinline]] void tidy() {
    Index living = 0;
    for (std::size_t at = kFirst; at < end_; at += Simd::kWidth)
      living += count_bits(Simd::bits(Simd::abs(Simd::load(list_.values + at)) > Batch(0.0)));
    if (5 * living < 4 * size())
      retain([](const Word* /*string*/, double* /*value*/) { return true; });
  }

  void write(RowCursor& cursor) {
    for (std::size_t number = kFirst; number < end_;) {
      const std::size_t end = end_ - number < cursor.room() ? end_ : number + cursor.room();
      cursor.advance(take_rows(std::exchange(number, end), end, cursor.next()));
    }
    space_.in_use = false;
  }

  /// The same to an array with room for `size()` rows. Returns how many there are.
  Index write(Word* rows) {
    space_.in_use = false;
    return static_cast<Index>(take_rows(kFirst, end_, rows));
  }

 private:
  /// Terms are numbered from here. Number 0 stands in for a partner that is absent, and it alone
  /// has the value -0. The string of number 0 is scratch.
  static constexpr Index kFirst = kLanes;
  static constexpr unsigned kMostKeyBits = 23;
  static constexpr Word kAbsent = Word{1} << 63;
  /// A tag starts with whether the basis negates the term. It ends with the key, and the parity of
  /// the term's Y's.
  static constexpr Word kNegated = 1;
  static constexpr unsigned kKeyAt = 63 - kMostKeyBits;

  struct List {
    /// For each key, the number of its term. All are 0 between cosets.
    TermNumber* slots;
    Index* keys;
    Word* tags;
    Word* strings;
    /// Zeros follow them, up to a whole batch.
    double* values;
    double* next_values;
    Index* parents;
  };

  PAULIUM_INLINE Word* string(const List& list, std::size_t number) const {
    return list.strings + number * strings_.words();
  }

  PAULIUM_INLINE Index key_of(const Word* bits, const Word* mask) const {
    Word key = 0;
    for (std::size_t w = 0; w < strings_.words(); ++w) {
      key = key << count_bits(mask[w]) | Ints::extract(bits[w], mask[w]);
    }
    return static_cast<Index>(key);
  }

  /// Returns the tag.
  PAULIUM_INLINE Word add(const List& list, std::size_t number, const Word* from, Word key) const {
    const Word ys = strings_.y_count(from);
    const Word tag = (ys >> 1 & kNegated) | key << kKeyAt | ys << 63;
    strings_.copy(from, string(list, number));
    list.slots[key] = static_cast<TermNumber>(number);
    list.keys[number] = static_cast<Index>(key);
    return list.tags[number] = tag;
  }

  PAULIUM_INLINE std::size_t take_rows(std::size_t first, std::size_t end, Word* rows) const {
    const List list = list_;
    const std::size_t stride = strings_.words() + 1;
    std::size_t kept = 0;
    for (std::size_t number = first; number < end; ++number) {
      const Word value = __builtin_bit_cast(Word, list.values[number]);
      list.slots[list.keys[number]] = 0;
      strings_.copy(string(list, number), rows + kept * stride);
      rows[kept * stride + strings_.words()] = value ^ list.tags[number] << 63;
      kept += static_cast<std::size_t>(value != 0);
    }
    return kept;
  }

  PAULIUM_INLINE static void clear_lanes(double* values, std::size_t number) {
    Simd::store(values + number / Simd::kWidth * Simd::kWidth, Batch(0.0));
  }

  /// Writes the next values, lists the terms that make a new one, and returns their number.
  template <bool KeySigns>
  [[gnu::noinline]] std::size_t turn(double cos, double sin, Index shift, Word signs) {
    const List list = list_;
    const std::size_t end = end_;
    // The lanes past the end find no partner in the slot that no key has.
    const Index nobody = shift ^ Index { 1 } << key_bits_;
    const auto padding = typename Vector<Index, 2 * Simd::kWidth>::Type{} + nobody;
    std::memcpy(list.keys + end, &padding, sizeof padding);
    const auto partners = [&](std::size_t at) {
      return Ints::gather(
          [&](std::size_t lane) { return list.values[list.slots[list.keys[at + lane] ^ shift]]; });
    };
    Cut<Numbers::real, Simd> cut(sink_.rule);
    Cut<Numbers::real, Simd> cut_children(cut);
    Index* parents = list.parents;
    Words ahead = partners(kFirst);
    for (std::size_t at = kFirst; at < end; at += Simd::kWidth) {
      const Words partner = ahead;
      if (at + Simd::kWidth < end) ahead = partners(at + Simd::kWidth);
      Words sign = Ints::load(list.tags + at) & signs;
      if constexpr (KeySigns) sign = Ints::top_parity(sign);
      const Batch mine = Simd::load(list.values + at);
      Batch value = Batch(cos) * mine - Batch(sin) * Ints::as_batch(partner ^ sign);
      Batch child = Simd::where(Ints::equal(partner, kAbsent), Batch(sin) * mine);
      cut(&value);
      Simd::store(list.next_values + at, value);
      parents += list_lanes<Simd>(cut_children(&child), static_cast<Index>(at), parents);
    }
    cut.add(cut_children);
    cut.add_to(sink_.tally);
    clear_lanes(list.next_values, end + Simd::kWidth - 1);
    return static_cast<std::size_t>(parents - list.parents);
  }

  [[gnu::noinline]] void add_children(std::size_t count, const Word* generator, double sin,
                                      Word shift, Word signs) {
    const List list = list_;
    const std::size_t end = end_;
    Temporary<K> child(list.strings);
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t parent = list.parents[k];
      clear_lanes(list.next_values, end + k + Simd::kWidth);
      list.next_values[end + k] =
          signed_value(sin * list.values[parent], parity(list.tags[parent] & signs));
      strings_.combine(string(list, parent), generator, child);
      add(list, end + k, child, list.keys[parent] ^ shift);
    }
    end_ = static_cast<Index>(end + count);
  }

  [[gnu::noinline]] void clear_slots() {
    space_.clean_slots = 0;
    const std::size_t slots = (std::size_t{1} << key_bits_) + 1;
    list_.slots = space_.slots.reserve(slots);
    std::memset(list_.slots, 0, slots * sizeof(TermNumber));
    space_.clean_slots = slots;
  }

  /// Makes room for numbers up to `end`, and keeps the terms.
  [[gnu::noinline]] void grow(Index end) {
    const std::size_t room = std::size_t{end} + end / 4 + 3 * kLanes;
    const std::size_t kept = end_ > kFirst ? end_ + kLanes : 0;
    const bool swapped = list_.values == space_.next_values.data();
    list_ = {space_.slots.data(),
             space_.keys.reserve(room, kept),
             space_.tags.reserve(room, kept),
             space_.strings.reserve(room * strings_.words(), kept * strings_.words()),
             (swapped ? space_.next_values : space_.values).reserve(room, kept),
             (swapped ? space_.values : space_.next_values).reserve(room),
             space_.parents.reserve(room / 2 + kLanes)};
    list_.values[0] = list_.next_values[0] = as_double(kAbsent);
    room_ = static_cast<Index>(room - 2 * kLanes);
  }

  const Stage& stage_;
  Sink& sink_;
  KeyedSpace& space_;
  Strings<K> strings_;
  List list_{};
  Index end_ = kFirst;
  Index room_ = 0;
  unsigned key_bits_ = 0;
  Index member_key_ = 0;
  Word* key_mask_;
  /// One string of the coset.
  Word* member_;
};

}  // namespace paulium::engine
