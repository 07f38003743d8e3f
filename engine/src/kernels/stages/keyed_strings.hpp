#pragma once

#include "kernels/stages/coefficients.hpp"
#include "kernels/strings/strings.hpp"

namespace paulium::engine {

/// Gathers each term's partner by its key. With `KeySigns`, the sign depends on the key.
template <class Simd, bool KeySigns>
struct KeyedPartners {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  static constexpr bool kInPlace = false;

  /// Member by member: a wider load would wait for the stores that have just set them.
  PAULIUM_INLINE KeyedPartners copy() const { return {slots, keys, tags, shift, signs, negated}; }

  template <unsigned C>
  struct Gathered {
    typename Ints::Words of[C];  // NOLINT(modernize-avoid-c-arrays): no out-of-line members
  };

  template <unsigned C>
  PAULIUM_INLINE Gathered<C> gather(const Columns<C>& columns, std::size_t at) const {
    Gathered<C> found;
    for (unsigned v = 0; v < C; ++v) {
      found.of[v] = Ints::gather(
          [&](std::size_t lane) { return columns.values[v][slots[keys[at + lane] ^ shift]]; });
    }
    return found;
  }
  /// Returns the lanes that have no partner.
  template <unsigned C>
  PAULIUM_INLINE auto load(const Columns<C>& /*columns*/, std::size_t at, const Gathered<C>& found,
                           Batch* other) const {
    auto sign = Ints::load(tags + at) & signs;
    if constexpr (KeySigns) sign = Ints::top_parity(sign);
    for (unsigned v = 0; v < C; ++v) other[v] = Ints::as_batch(found.of[v] ^ sign ^ negated);
    return Ints::equal(found.of[0], kAbsent);
  }
  PAULIUM_INLINE static Batch if_active(std::size_t /*at*/, Batch yes, Batch /*no*/) { return yes; }

  const Index* slots;
  const Index* keys;
  const Word* tags;
  Index shift;
  /// The bits of a tag that change the sign, and the sign where there are none.
  Word signs;
  Word negated;
};

/// The strings of one coset of a layer, found by exact keys.
///
/// The pivot bits tell the strings of a coset apart. Few of them differ between its terms or are
/// flipped by its active steps, so those few index a plain array, and a partner is one XOR away.
///
/// Under rotations, a coefficient here multiplies i^(y mod 2) X^x Z^z, where y counts the Y's. That
/// differs from the Hermitian string by the sign (-1)^(y / 2). In this basis iGP is G ^ P times
///
///     (-1)^(z(G)·x(P) + y(G) / 2 + (y(G) odd ? 1 : y(P))),
///
/// and on a coset the exponent is linear in the key and the parity of y(P).
template <class Simd, unsigned K>
class KeyedStrings {
 public:
  using Space = KeySpace;
  static constexpr unsigned kMostKeyBits = 23;
  /// The list is tidied when no more than this share of it lives.
  static constexpr double kLeastLiving = 0.8;

  KeyedStrings(const Stage& stage, Space& space)
      : stage_(stage),
        space_(space),
        strings_(stage.words),
        negates_(stage.kind == Plan::Kind::commuting ? 1 : 0),
        key_mask_(Scratch<K>(space.masks, strings_, 2)[0]),
        member_(Scratch<K>(space.masks, strings_, 2)[1]) {}

  /// Comes before `reset`. Returns how many bits the key has.
  PAULIUM_INLINE unsigned choose_key(std::span<const Index> active,
                                     std::span<const Word* const> rows) {
    Temporary<K> mask(&key_mask_[0]);
    strings_.copy(rows[0], member_);
    strings_.clear(mask);
    for (const Index index : active) {
      for (std::size_t w = 0; w < strings_.words(); ++w) mask[w] |= stage_.generator(index)[w];
    }
    for (const Word* row : rows.subspan(1)) {
      for (std::size_t w = 0; w < strings_.words(); ++w) mask[w] |= row[w] ^ member_[w];
    }
    key_bits_ = 0;
    for (std::size_t w = 0; w < strings_.words(); ++w) {
      key_mask_[w] = mask[w] & stage_.partition.pivots[w];
      key_bits_ += count_bits(key_mask_[w]);
    }
    return key_bits_;
  }

  PAULIUM_INLINE void reset(std::size_t /*count*/) {
    // The slot past the last key stays empty, for the lanes past the last term.
    const std::size_t slots = (std::size_t{1} << key_bits_) + 1;
    // If the kernel is interrupted, none of them is known to be clean.
    clean_slots_ = std::exchange(space_.clean_slots, 0);
    if (clean_slots_ < slots) {
      std::memset(space_.slots.reserve(slots), 0, slots * sizeof(Index));
      clean_slots_ = slots;
    }
    step_.slots = slots_ = space_.slots.data();
    member_key_ = key_of(member_);
  }
  /// After every string has been taken.
  PAULIUM_INLINE void finish() { space_.clean_slots = clean_slots_; }

  void reserve(std::size_t end, std::size_t kept) {
    step_.keys = keys_ = reserve_column(space_.keys, end, kept);
    step_.tags = tags_ = reserve_column(space_.tags, end, kept);
    first_ = space_.strings.reserve((end + kMostLanes) * strings_.words(), kept * strings_.words());
  }
  PAULIUM_INLINE void expect(std::size_t /*count*/) {}
  std::size_t bytes(std::size_t end) const { return end * (strings_.words() + 2) * sizeof(Word); }

  PAULIUM_INLINE const Word* operator[](std::size_t number) const {
    return first_ + number * strings_.words();
  }

  /// The number of a string of the coset, or 0.
  PAULIUM_INLINE Index find(const Word* string) {
    const Index number = slots_[key_of(string)];
    return number != 0 && strings_.difference((*this)[number], string) == 0 ? number : 0;
  }

  // These four return 1 if the coefficient is to be negated.
  PAULIUM_INLINE unsigned sign(std::size_t number) const { return tags_[number] & 1; }
  PAULIUM_INLINE unsigned add(std::size_t number, const Word* string) {
    return place(number, string, key_of(string)) & 1;
  }
  PAULIUM_INLINE unsigned add_child(std::size_t number, const Word* string, std::size_t parent,
                                    const Word* /*generator*/) {
    place(number, string, keys_[parent] ^ step_.shift);
    return parity(tags_[parent] & step_.signs) ^ step_.negated >> 63;
  }
  PAULIUM_INLINE unsigned take(std::size_t number) {
    slots_[keys_[number]] = 0;
    return sign(number);
  }

  /// Renumbers the strings for which `keep(number, new_number)` is true, and forgets the rest.
  template <class Keep>
  void filter(std::size_t end, Keep keep) {
    for (Index number = 1, kept = 1; number < end; ++number) {
      const auto stays = static_cast<Index>(keep(number, kept));
      strings_.copy((*this)[number], first_ + kept * strings_.words());
      tags_[kept] = tags_[number];
      slots_[keys_[kept] = keys_[number]] = kept * stays;
      kept += stays;
    }
  }

  /// Calls `use(partners)` for a step that mixes pairs.
  template <unsigned C, class Use>
  PAULIUM_INLINE std::size_t with_partners(Index index, const Columns<C>& /*columns*/,
                                           std::size_t end, Use use) {
    const Step& step = stage_.steps[index];
    const Word* const generator = stage_.generator(index);
    step_.shift = key_of(generator);
    step_.signs = step_.negated = 0;
    const auto nobody =
        typename Vector<Index, 2 * Simd::kWidth>::Type{} + (step_.shift ^ Index{1} << key_bits_);
    std::memcpy(keys_ + end, &nobody, sizeof nobody / 2);
    if (step.kind != Operation::Kind::rotation) return use(step_);

    // The sign is known for one member, and `flips` has the bits of a key that change it.
    const Index flips = stage_.sign_pivots.empty()
                            ? 0
                            : key_of(stage_.sign_pivots.data() + index * strings_.words());
    Word crossings = flips & member_key_;
    for (std::size_t w = 0; w < strings_.words(); ++w) crossings ^= generator[w] >> 32 & member_[w];
    step_.signs = Word{flips} << kKeyAt | Word{~step.y_count & 1} << 63;
    step_.negated = Word{parity(crossings) ^ step.y_count ^ step.y_count >> 1} << 63;
    if (flips == 0) return use(step_);
    return use(
        KeyedPartners<Simd, true>{slots_, keys_, tags_, step_.shift, step_.signs, step_.negated});
  }

 private:
  /// A tag starts with whether the basis negates the term. It ends with the key, and the parity of
  /// the term's Y's.
  static constexpr unsigned kKeyAt = 63 - kMostKeyBits;

  PAULIUM_INLINE Index key_of(const Word* bits) {
    Word key = 0;
    for (std::size_t w = 0; w < strings_.words(); ++w)
      key = key << count_bits(key_mask_[w]) | WordLanes<Simd>::extract(bits[w], key_mask_[w]);
    return static_cast<Index>(key);
  }

  /// Returns the tag.
  PAULIUM_INLINE Word place(std::size_t number, const Word* string, Index key) {
    const Word ys = strings_.y_count(string);
    const Word tag = (ys >> 1 & negates_) | Word{key} << kKeyAt | ys << 63;
    strings_.copy(string, first_ + number * strings_.words());
    slots_[key] = static_cast<Index>(number);
    keys_[number] = key;
    return tags_[number] = tag;
  }

  const Stage& stage_;
  Space& space_;
  Strings<K> strings_;
  Word negates_;
  /// For each key, the number of its term. All are 0 between cosets.
  Index* slots_ = nullptr;
  std::size_t clean_slots_ = 0;
  Index* keys_ = nullptr;
  Word* tags_ = nullptr;
  Word* first_ = nullptr;
  Temporary<K> key_mask_;
  unsigned key_bits_ = 0;
  /// One string of the coset.
  Temporary<K> member_;
  Index member_key_ = 0;
  KeyedPartners<Simd, false> step_{};
};

}  // namespace paulium::engine
