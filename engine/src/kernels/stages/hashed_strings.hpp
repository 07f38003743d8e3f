#pragma once

#include <span>

#include "kernels/stages/arithmetic.hpp"
#include "kernels/stages/coefficients.hpp"
#include "kernels/stages/presence.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Reads the partners' values that `HashedStrings` has put in the `children` columns.
template <class Simd>
struct MarkedPartners {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  static constexpr bool kInPlace = true;

  PAULIUM_INLINE MarkedPartners copy() const { return {marks, active, paired}; }
  PAULIUM_INLINE static bool gather(const auto& /*columns*/, std::size_t /*at*/) { return false; }
  /// Returns the lanes that the step acts on, and that have none.
  template <unsigned C>
  PAULIUM_INLINE auto load(const Columns<C>& columns, std::size_t at, bool /*gathered*/,
                           Batch* other) const {
    for (unsigned v = 0; v < C; ++v)
      other[v] = Simd::where(are_paired(at), Simd::load(columns.children[v] + at));
    return Ints::equal(Ints::load(marks + at) & (active | paired), active);
  }
  PAULIUM_INLINE Batch if_active(std::size_t at, Batch yes, Batch no) const {
    return Simd::select(Ints::equal(Ints::load(marks + at) & active, active), yes, no);
  }
  PAULIUM_INLINE auto are_paired(std::size_t at) const {
    return Ints::equal(Ints::load(marks + at) & paired, paired);
  }

  const Word* marks;
  /// The step's bits in a mark. A step with no `active` bit acts on every term.
  Word active;
  Word paired;
};

/// Any strings, found by a hash table. It serves a whole bucket of a mixed stage, and the cosets of
/// a layer whose keys would be too long.
///
/// Most terms have no partner in the list, so it looks up as few as it can. Each string has marks
/// for a window of steps (see `Stage::marks`; without those tables a window is one step). Only the
/// one of two partners that has the step's pivot seeks the other, and only if `Presence` allows.
template <class Simd, unsigned K>
class HashedStrings {
 public:
  using Space = HashSpace;
  /// The list is tidied when no more than this share of it lives.
  static constexpr double kLeastLiving = 0.5;

  HashedStrings(const Stage& stage, Space& space)
      : stage_(stage),
        space_(space),
        strings_(stage.words),
        table_(strings_, space.table, 4, stage.kind == Plan::Kind::mixed ? kLeastSlots : 0),
        presence_(strings_, space.presence),
        scratch_(space.scratch, strings_, 2) {}

  void reset(std::size_t count) {
    table_.reset(count + count / 2 + kMostLanes);
    forget_numbers();
  }
  PAULIUM_INLINE void finish() {}
  PAULIUM_INLINE void reserve(std::size_t /*end*/, std::size_t /*kept*/) {}
  PAULIUM_INLINE void expect(std::size_t count) { table_.reserve(count + kMostLanes); }
  std::size_t bytes(std::size_t end) const { return table_.bytes() + 2 * end * sizeof(Word); }

  PAULIUM_INLINE const Word* operator[](Index number) const { return table_[number]; }

  PAULIUM_INLINE Index find(const Word* string) const { return table_.find(string); }

  // These four return 1 if the coefficient is to be negated.
  PAULIUM_INLINE static unsigned sign(std::size_t /*number*/) { return 0; }
  PAULIUM_INLINE unsigned add(std::size_t /*number*/, const Word* string) {
    table_.add(string);
    return 0;
  }
  PAULIUM_INLINE unsigned add_child(std::size_t /*number*/, const Word* string, Index parent,
                                    const Word* generator) {
    table_.add(string);
    return strings_.turn_sign(generator, table_[parent]) & rotates_;
  }
  PAULIUM_INLINE unsigned take(std::size_t /*number*/) { return 0; }

  template <class Keep>
  void filter(std::size_t /*end*/, Keep keep) {
    table_.filter(keep);
    forget_numbers();
  }

  /// Calls `use(partners)` for a step that mixes pairs.
  template <unsigned C, class Use>
  PAULIUM_INLINE std::size_t with_partners(Index index, const Columns<C>& columns, std::size_t end,
                                           Use use) {
    rotates_ = stage_.steps[index].kind == Operation::Kind::rotation ? 1 : 0;
    const unsigned place = update_marks(index);
    const Word active = active_ = kActive >> place;
    const Word* const generator = stage_.generator(index);
    const std::size_t count = paired_ = find_pairs(generator, list_seekers(index, place, end));
    const Pair* const pairs = space_.pairs.data();
    for (std::size_t k = 0; k < count; ++k) {
      const auto [first, second] = pairs[k];
      const unsigned negate = strings_.turn_sign(generator, table_[first]);
      for (unsigned v = 0; v < C; ++v) {
        columns.children[v][first] = signed_value(columns.values[v][second], negate & rotates_);
        columns.children[v][second] = signed_value(columns.values[v][first], ~negate & rotates_);
      }
      marks_[first] |= active >> 32;
      marks_[second] |= active >> 32;
    }
    return use(MarkedPartners<Simd>{marks_, active * rotates_, active >> 32});
  }

  /// Rotates the pairs that have been found one by one, and takes the step out of their marks.
  [[gnu::noinline]] void finish_pairs(const Columns<1>& columns, const Step& step, Sink& sink) {
    Cut<Numbers::real> cut(sink.rule);
    const Word others = ~(active_ | active_ >> 32);
    const double cos = step.cos;
    const double sin = step.sin;
    for (const Pair pair : std::span(space_.pairs.data(), paired_)) {
      const auto turn = [&](Index number) {
        double value = 0;
        TermArithmetic<Numbers::real>::turn(columns.values[0] + number,
                                            columns.children[0] + number, cos, sin, 0, &value);
        cut(&value);
        columns.values[0][number] = value;
        marks_[number] &= others;
      };
      turn(pair.first);
      turn(pair.second);
    }
    cut.add_to(sink.tally);
  }

 private:
  static constexpr std::size_t kLeastSlots = 16384;
  static constexpr Word kActive = Word{1} << 63;

  void forget_numbers() {
    presence_.forget();
    marked_ = 1;
  }

  PAULIUM_INLINE static Word bit_of(const Word* string, Index bit) {
    return string[K == 1 ? 0 : bit / 64] >> bit % 64 & 1;
  }

  /// Returns the step's place in its window. The low half of a mark is left to tell of pairs.
  unsigned update_marks(Index index) {
    const bool tabulated = K > 0 && !stage_.marks.empty();
    const Index window = tabulated ? index / Stage::kWindow : index;
    const std::size_t first = window == window_ ? marked_ : 1;
    const auto table = table_;
    const std::size_t end = marked_ = table.end();
    window_ = window;
    Word* const marks = marks_ = reserve_column(space_.marks, end, first);
    Index* const seekers = seekers_ = reserve_column(space_.seekers, end, first);
    const auto mark_all = [&](auto marks_of) {
      for (std::size_t number = first; number < end; ++number) {
        const Word mine = marks_of(table[number]);
        marks[number] = mine & ~kLowHalf;
        seekers[number] = static_cast<Index>(mine & mine >> 32);
      }
      std::memset(marks + end, 0, kMostLanes * sizeof(Word));
      std::memset(seekers + end, 0, kMostLanes * sizeof(Index));
    };
    if (tabulated) {
      const ByteTable& map = stage_.marks[window];
      mark_all([&](const Word* string) {
        Word mine = 0;
        map.add_image<Simd, K, 1>(string, &mine);
        return mine;
      });
      return index % Stage::kWindow;
    }
    const Index pivot = stage_.steps[index].pivot;
    if (stage_.kind != Plan::Kind::mixed) {
      // The list is one coset, on all of which the step acts.
      mark_all([&](const Word* string) { return kActive | bit_of(string, pivot) << 31; });
      return 0;
    }
    Temporary<K> swapped = scratch_[0];
    for (std::size_t w = 0; w < strings_.words(); ++w)
      swapped[w] = swap_halves(stage_.generator(index)[w]);
    mark_all([&](const Word* string) {
      return Word{strings_.overlap_parity(string, swapped)} << 63 | bit_of(string, pivot) << 31;
    });
    return 0;
  }

  /// Lists the strings under `end` that may find a partner, and returns their number.
  std::size_t list_seekers(Index index, unsigned place, std::size_t end) {
    const auto table = table_;
    Index* const listed = space_.listed.reserve(table.end() + 2 * kMostLanes);
    std::size_t count = 0;
    if (rotates_ != 0) {
      for (Index at = 1; at < end; at += kMostLanes) {
        const unsigned lanes = WordLanes<Simd>::bits_of_eight(seekers_ + at, 31 - place);
        count += list_lanes<Simd, kMostLanes>(lanes, at, listed + count);
      }
    } else {
      const TransferMap& map = stage_.transfers[stage_.steps[index].map];
      const Index pivot = stage_.steps[index].pivot;
      for (Index number = 1; number < end; ++number) {
        listed[count] = number;
        count += map.mixing >> map.code_of(table[number]) & bit_of(table[number], pivot);
      }
    }
    if (!speed_switches.filtered_table.reached_by(table.end())) return count;
    return presence_.keep_likely(table, stage_.generator(index), listed, count);
  }

  /// Pairs that many listed strings with their partners, and returns how many have one.
  [[gnu::noinline]] std::size_t find_pairs(const Word* generator, std::size_t count) {
    const auto table = table_;
    const Index* const listed = space_.listed.data();
    Pair* const pairs = space_.pairs.reserve(count + 1);
    Temporary<K> partner = scratch_[1];
    std::size_t found = 0;
    for (std::size_t k = 0; k < count; ++k) {
      strings_.combine(table[listed[k]], generator, partner);
      const Index second = table.find(partner);
      pairs[found] = {listed[k], second};
      found += static_cast<std::size_t>(second != 0);
    }
    return found;
  }

  const Stage& stage_;
  Space& space_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  Presence<Simd, K> presence_;
  Scratch<K> scratch_;
  Word* marks_ = nullptr;
  /// For each string, a bit for each step of the window in which it seeks a partner.
  Index* seekers_ = nullptr;
  /// The strings under this number have marks, for this window.
  Index marked_ = 1;
  Index window_ = 0;
  /// 1 if the step under way is a rotation, whose pairs have signs.
  unsigned rotates_ = 0;
  /// Its bit in a mark, and the number of its pairs.
  Word active_ = 0;
  std::size_t paired_ = 0;
};

}  // namespace paulium::engine
