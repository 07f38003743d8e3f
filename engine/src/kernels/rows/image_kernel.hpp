#pragma once

#include "kernels/rows/layer_label.hpp"
#include "kernels/workspace.hpp"
#include "simd/cost_lanes.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
/// Replaces strings by their chosen images: see image_table.hpp. If K is not 0, the table has K
/// words. If it is 1, so have the strings and their images.
///
/// Each part of the search waits for the one before. So each runs over the whole batch with no
/// branch on its outcome, and the rows that meet a tie are searched again by themselves.
template <class Simd, unsigned K>
class ImageKernel {
  using Lanes = CostLanes<Simd>;
  /// Bits are taken in runs of this many.
  static constexpr Index kRun = 4;
  static constexpr Index kNone = ~Index{0};

 public:
  ImageKernel(const ImageTable& table, const ImageBatch& batch, Word* scratch)
      : table_(table),
        group_(*table.group),
        batch_(batch),
        guides_(scratch),
        image_(guides_ + (ImageTable::kBatch + 1) * words()) {
    auto* next = reinterpret_cast<Index*>(image_ + group_.words + 8);
    for (Index*& list : places_) next = (list = next) + 64 * words() + 16;
    scores_ = reinterpret_cast<Cost*>(next);
    costs_ = scores_ + kQubitsPerWord * words();
  }

  void run() {
    find_guides();
    sort_by_weight(guides_, words(), words());
    if (is_anchored()) pick_anchors();
    pick_lanes();
    for (Index k = 0; k < ties_; ++k) search_alone(tied_[k]);
    if (batch_.to == nullptr) return;
    if (!table_.labels.axes.empty()) sort_by_weight(batch_.rows, own_words(), stride());
    write_images();
  }

 private:
  /// The places of a string's bits. The place of no bit fills the last run.
  struct Bits {
    const Index* places;
    Index count;
    /// One word is faster to walk than to list.
    Word word;
  };

  PAULIUM_INLINE std::size_t words() const { return K > 0 ? K : table_.words; }
  PAULIUM_INLINE std::size_t own_words() const { return K == 1 ? 1 : batch_.words; }
  PAULIUM_INLINE std::size_t stride() const { return own_words() + batch_.rest; }
  PAULIUM_INLINE bool is_anchored() const { return !table_.scores.empty(); }
  PAULIUM_INLINE Index no_anchor() const { return kQubitsPerWord * words(); }
  PAULIUM_INLINE const Word* guide(std::size_t row) const { return guides_ + row * words(); }
  PAULIUM_INLINE Index anchors_in(const Word* string, std::size_t word) const {
    return static_cast<Index>(occupied_bits(string[word]) & table_.movable[word]);
  }

  /// A row is guided by its label, or by its whole string if that has none with an anchor.
  [[gnu::noinline]] void find_guides() {
    for (std::size_t k = 0; k < batch_.count; ++k) {
      const Word* const row = batch_.rows + k * stride();
      Word* const own = guides_ + k * words();
      Index anchors = 0;
      if (!table_.labels.axes.empty()) {
        find_label(table_.labels, row, own_words(), own, words());
        for (std::size_t w = 0; w < words(); ++w) anchors |= is_anchored() ? anchors_in(own, w) : 1;
      }
      for (std::size_t w = 0; w < words() && anchors == 0; ++w)
        Lanes::put(own + w, w < own_words() ? row[w] : 0);
      batch_.found[k] = {no_anchor(), 0, 0, 1, false, true};
    }
  }

  /// So that the loops over the bits of rows end where foreseen.
  [[gnu::noinline]] void sort_by_weight(const Word* strings, std::size_t own, std::size_t apart) {
    constexpr Index kClasses = 16;
    std::uint16_t classes[ImageTable::kBatch + 8];
    const std::size_t count = batch_.count;
    Index present = 0;
    for (std::size_t k = 0; k < count; ++k) {
      Index bits = kRun - 1;
      for (std::size_t w = 0; w < (K == 1 ? 1 : own); ++w)
        bits += count_bits(strings[k * apart + w]);
      classes[k] = bits / kRun < kClasses ? bits / kRun : kClasses - 1;
      present |= 1U << classes[k];
    }
    // Counting each class in memory would make each row wait for the last.
    for (std::size_t k = count; k < count + 7; ++k) classes[k] = kClasses;
    for (Index* next = order_; present != 0; present &= present - 1) {
      for (Index first = 0; first < count; first += 8)
        next += list_lanes<Simd, 8>(Lanes::equal_of_eight(classes + first, lowest_bit(present)),
                                    first, next);
    }
  }

  PAULIUM_INLINE Bits list(const Word* string, std::size_t own, Index* places) const {
    if constexpr (K == 1) return {nullptr, 0, string[0]};
    Index count = 0;
    for (std::size_t w = 0; w < own; ++w)
      count += Lanes::list_bits(string[w], 64 * w, places + count);
    for (Index k = 0; k < kRun; ++k) places[count + k] = 64 * words();
    return {places, count, 0};
  }

  template <class Visit>
  PAULIUM_INLINE static void for_each(Bits bits, Visit visit) {
    for (Word rest = bits.word; K == 1 && rest != 0;) {
#pragma GCC unroll 4
      for (Index k = 0; k < kRun; ++k, rest &= rest - 1) visit(Lanes::first_bit(rest));
    }
    for (const Index *next = bits.places, *end = next + bits.count; next < end; next += kRun) {
#pragma GCC unroll 4
      for (Index k = 0; k < kRun; ++k) visit(std::size_t{next[k]});
    }
  }

  /// Adds up `count` costs for each bit, from `costs(place)` on, in `Parts` vectors at a time.
  template <unsigned Width, unsigned Parts = 1, class Costs>
  PAULIUM_INLINE static void add_up(Bits bits, std::size_t count, Cost* sums, Costs costs) {
    using Part = typename Vector<Cost, Width>::Type;
    for (std::size_t first = 0; first < count; first += Width * Parts) {
      Part sum[Parts]{};
      for_each(bits, [&](std::size_t place) {
#pragma GCC unroll 8
        for (std::size_t p = 0; p < Parts; ++p) {
          Part part;
          std::memcpy(&part, costs(place) + first + p * Width, sizeof part);
          sum[p] += part;
        }
      });
#pragma GCC unroll 8
      for (std::size_t p = 0; p < Parts; ++p)
        std::memcpy(sums + first + p * Width, &sum[p], sizeof(Part));
    }
  }

  /// Calls `visit(first, mask)` for the anchors of the lowest score, 32 at a time.
  template <class Visit>
  PAULIUM_INLINE void best_anchors(Bits bits, const Word* string, Visit visit) const {
    const Cost* const all = table_.scores.data();
    const std::size_t slots = no_anchor();
    Cost* const scores = scores_;
    add_up<Lanes::kWide, (K > 0 ? K : 1) * 32 / Lanes::kWide>(
        bits, slots, scores, [&](std::size_t place) { return all + place * slots; });
    const Index least =
        Lanes::least_among(scores, words(), [&](std::size_t w) { return anchors_in(string, w); });
    for (Index w = 0; w < words(); ++w)
      visit(32 * w,
            Lanes::equal_of_32(scores + std::size_t{32} * w, least) & anchors_in(string, w));
  }

  /// The same for an anchor's lanes. `visit` also gets their cost.
  template <class Visit>
  PAULIUM_INLINE void best_lanes(Bits bits, Index anchor, Visit visit) const {
    const Index used = table_.anchors[anchor].lanes;
    const Index* const entries = table_.entries_of(anchor);
    const Cost* const all = group_.costs.data();
    const auto costs = [&](std::size_t place) { return all + entries[place]; };
    const auto in_use = [&](Index first) {
      return used - first < 32 ? (1U << (used - first)) - 1 : kNone;
    };
    Cost* const sums = costs_;
    if (group_.lanes == 8) {
      add_up<8>(bits, 8, sums, costs);
      const Index least = Lanes::least_of_eight(sums);
      return visit(0, Lanes::equal_of_eight(sums, least) & in_use(0), least);
    }
    add_up<Lanes::kWide>(bits, (used + 31) / 32 * 32, sums, costs);
    const Index least =
        Lanes::least_among(sums, (used + 31) / 32, [](std::size_t /*part*/) { return kNone; });
    for (Index first = 0; first < used; first += 32)
      visit(first, Lanes::equal_of_32(sums + first, least) & in_use(first), least);
  }

  /// The last of the best, and how many those are.
  struct Pick {
    PAULIUM_INLINE void add(Index first, Index mask) {
      const Index found = 0 - static_cast<Index>(mask != 0);
      place = (place & ~found) | ((first + lowest_bit(mask | Word{1} << 32)) & found);
      count += count_bits(mask);
    }
    Index place;
    Index count = 0;
  };

  [[gnu::noinline]] void pick_anchors() {
    for (const std::size_t k : std::span(order_, batch_.count)) {
      Pick pick{no_anchor()};
      best_anchors(list(guide(k), words(), places_[0]), guide(k),
                   [&](Index first, Index mask) { pick.add(first, mask); });
      batch_.found[k].anchor = pick.place;
      batch_.found[k].fixers = pick.count;
    }
  }

  [[gnu::noinline]] void pick_lanes() {
    Index ties = 0;
    for (const Index k : std::span(order_, batch_.count)) {
      ChosenImage& found = batch_.found[k];
      Pick pick{0};
      if (group_.has_choices) {
        best_lanes(list(guide(k), words(), places_[0]), found.anchor,
                   [&](Index first, Index mask, Index /*cost*/) { pick.add(first, mask); });
      } else {
        pick.count = 1;
      }
      found.lane = pick.place;
      found.turn = turn_of(found.anchor, pick.place);
      tied_[ties] = k;
      ties += static_cast<Index>(pick.count * found.fixers != 1);
    }
    ties_ = ties;
  }

  PAULIUM_INLINE Index turn_of(Index anchor, Index lane) const {
    if (group_.full_turn == 1) return 0;
    const ImageAnchor& own = table_.anchors[anchor];
    return (own.turn + group_.turns[own.first_turn + lane]) % group_.full_turn;
  }

  /// Of the elements with the lowest cost, it takes the one whose image has the lowest keys: of its
  /// bystanders, and then of all. Equal keys stand for equal strings, but for a chance of 2^-64.
  [[gnu::noinline]] void search_alone(std::size_t row) {
    const Word* const string = batch_.rows + row * stride();
    const Bits guiding = list(guide(row), words(), places_[0]);
    const Bits own = list(string, own_words(), places_[1]);
    Bits bystanders{};
    if (!table_.labels.partners.empty()) {
      Word* const room = guides_ + ImageTable::kBatch * words();
      find_bystanders(table_.labels, string, own_words(), room, words());
      bystanders = list(room, own_words(), places_[2]);
    }
    ChosenImage best{no_anchor(), 0, 0, 0, group_.full_turn > 1, true};
    // An element could be reached from anchors of two orbits, and must count once.
    Word best_rank = ~Word{0};
    unsigned __int128 best_key = 0;
    const auto try_anchor = [&](Index anchor) {
      const Index* const entries = table_.entries_of(anchor);
      const auto key_of = [&](Bits bits, Index lane) {
        Word key = 0;
        for_each(bits, [&](std::size_t place) {
          key += group_.keys[group_.images[entries[place] + lane]];
        });
        return key;
      };
      best_lanes(guiding, anchor, [&](Index first, Index lanes, Index cost) {
        const Word rank = Word{table_.anchors[anchor].orbit} << 32 | cost;
        for (; lanes != 0 && rank <= best_rank; lanes &= lanes - 1) {
          const Index lane = first + lowest_bit(lanes);
          const Index turn = turn_of(anchor, lane);
          const auto key =
              static_cast<unsigned __int128>(key_of(bystanders, lane)) << 64 | key_of(own, lane);
          if (rank < best_rank || key < best_key) {
            best = {anchor, lane, turn, 1, false, true};
            best_rank = rank;
            best_key = key;
          } else if (key == best_key) {
            ++best.fixers;
            best.vanishes |= turn != best.turn;
          }
        }
      });
    };
    if (is_anchored()) {
      best_anchors(guiding, guide(row), [&](Index first, Index mask) {
        for (; mask != 0; mask &= mask - 1) try_anchor(first + lowest_bit(mask));
      });
    } else {
      try_anchor(no_anchor());
    }
    batch_.found[row] = best;
  }

  [[gnu::noinline]] void write_images() {
    const ImageBatch batch = batch_;
    const std::size_t to_words = K == 1 ? 1 : group_.words;
    Word* const image = image_;
    // A solver's products have often been chosen already.
    const bool in_place = batch.to == batch.rows;
    Index moving = 0;
    for (const Index k : std::span(order_, batch.count)) {
      order_[moving] = k;
      moving += static_cast<Index>(!in_place | (batch.found[k].lane != 0) |
                                   !table_.anchors[batch.found[k].anchor].stays);
    }
    for (const std::size_t k : std::span(order_, moving)) {
      const Word* const row = batch.rows + k * stride();
      ChosenImage& found = batch.found[k];
      const Index* const entries = table_.entries_of(found.anchor);
      const Index* const bits = group_.bits.data() + found.lane;
      const Bits own = list(row, own_words(), places_[0]);
      Lanes::set_bits(image, to_words + 1, [&](auto set) {
        for_each(own, [&](std::size_t place) { set(bits[entries[place]]); });
      });
      if (!(found.fits = image[to_words] == 0)) continue;
      Word* const to = batch.to + k * (to_words + batch.rest);
      for (std::size_t w = 0; w < to_words; ++w) Lanes::put(to + w, image[w]);
      for (std::size_t w = 0; w < batch.rest; ++w)
        Lanes::put(to + to_words + w, row[own_words() + w]);
    }
  }

  const ImageTable& table_;
  const ImageLanes& group_;
  const ImageBatch batch_;
  Word* guides_;
  Word* image_;
  Index* places_[3];
  Cost* scores_;
  Cost* costs_;
  Index order_[ImageTable::kBatch + 8];
  Index tied_[ImageTable::kBatch];
  Index ties_ = 0;
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
