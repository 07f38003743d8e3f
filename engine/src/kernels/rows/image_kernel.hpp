#pragma once

#include "kernels/rows/image_table.hpp"
#include "kernels/workspace.hpp"
#include "simd/word_lanes.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
/// Replaces strings by their chosen images. See image_table.hpp.
template <class Simd>
class ImageKernel {
  static constexpr unsigned kWide = Simd::kWidth > 2 ? 4 * Simd::kWidth : 8;
  /// Letters are listed in runs of this many, so that few loops end unforeseen. A letter is 4 times
  /// its slot plus its code, and an identity fills the last run.
  static constexpr Index kRun = 4;
  static constexpr Index kNone = ~Index{0};

 public:
  static void run(const ImageTable& table, const ImageBatch& batch, Word* scratch) {
    ImageKernel kernel(table, batch.words, scratch);
    const std::size_t words = table.group->words;
    for (std::size_t k = 0; k < batch.count; ++k) {
      const Word* const row = batch.rows + k * (batch.words + batch.rest);
      ChosenImage& found = batch.found[k] = kernel.choose(row);
      if (batch.to == nullptr || !(found.fits = kernel.build_image(found))) continue;
      Word* const to = batch.to + k * (words + batch.rest);
      for (std::size_t w = 0; w < words + batch.rest; ++w)
        to[w] = *(w < words ? kernel.image_ + w : row + batch.words + w - words);
    }
  }

 private:
  struct Letters {
    Index* codes;
    Index count = 0;
  };

  ImageKernel(const ImageTable& table, std::size_t row_words, Word* scratch)
      : table_(table),
        group_(*table.group),
        row_words_(row_words),
        slots_(table.slots()),
        label_(scratch),
        reached_(label_ + table.words),
        image_(reached_ + table.words),
        own_{reinterpret_cast<Index*>(image_ + group_.words + 1)},
        of_label_{own_.codes + slots_ + 2 * kRun},
        sums_(reinterpret_cast<Cost*>(of_label_.codes + slots_ + 2 * kRun)),
        lane_sums_(sums_ + slots_) {}

  PAULIUM_INLINE static void list(const Word* string, std::size_t words, Letters& letters) {
    Index count = 0;
    for (std::size_t w = 0; w < words; ++w) {
      const Word word = string[w];
      Word rest = occupied_bits(word);
      Index* next = letters.codes + count;
      count += count_bits(rest);
      while (rest != 0) {
#pragma GCC unroll 4
        for (Index k = 0; k < kRun; ++k, rest &= rest - 1) {
          const unsigned bit = lowest_bit(rest | Word{1} << 31);
          *next++ = 4 * (kQubitsPerWord * w + bit) + static_cast<Index>(letter_in(word, bit));
        }
      }
    }
    for (Index k = 0; k < kRun; ++k) letters.codes[count + k] = 0;
    letters.count = count;
  }

  template <class Visit>
  PAULIUM_INLINE static void for_each(const Letters& letters, Visit visit) {
    for (const Index *code = letters.codes, *end = code + letters.count; code < end; code += kRun) {
#pragma GCC unroll 4
      for (Index k = 0; k < kRun; ++k) visit(code[k]);
    }
  }

  PAULIUM_INLINE void find_label(const Word* string) {
    const ImageLabels& labels = table_.labels;
    const std::size_t words = table_.words;
    const auto acting = [&](std::size_t w) {
      return misaligned(label_[w], swap_halves(labels.axes[w])) |
             (occupied_bits(label_[w]) & labels.blocks[w]);
    };
    for (std::size_t w = 0; w < words; ++w) {
      label_[w] = w < row_words_ ? string[w] : 0;
      reached_[w] = acting(w);
    }
    for (std::size_t w = 0; w < row_words_ && !labels.reach.empty(); ++w) {
      for (Word rest = acting(w); rest != 0; rest &= rest - 1) {
        const Word* const reach = &labels.reach[(kQubitsPerWord * w + lowest_bit(rest)) * words];
        for (std::size_t v = 0; v < words; ++v) reached_[v] |= reach[v];
      }
    }
    for (std::size_t w = 0; w < words; ++w) {
      const Word axis = labels.axes[w];
      const Word along = ((label_[w] & axis) >> 32 | (label_[w] & axis & ~axis >> 32)) & reached_[w];
      const Word block = reached_[w] & labels.blocks[w];
      const Word cleared = block | labels.tangled[w];
      label_[w] = ((label_[w] ^ ((along | along << 32) & axis)) & ~(cleared | cleared << 32)) | block;
    }
    for (std::size_t w = 0; w < row_words_ && !labels.marks.empty(); ++w) {
      for (Word rest = string[w]; rest != 0; rest &= rest - 1) {
        const Word* const marks = &labels.marks[(64 * w + lowest_bit(rest)) * words];
        for (std::size_t v = 0; v < words; ++v) label_[v] ^= marks[v];
      }
    }
  }

  /// Adds up `count` costs for each letter, from `costs(code)` on.
  template <unsigned Width, class Costs>
  PAULIUM_INLINE static void add_up(const Letters& letters, std::size_t count, Cost* sums,
                                    Costs costs) {
    for (std::size_t first = 0; first < count; first += Width) {
      typename Vector<Cost, Width>::Type sum{};
      for_each(letters, [&](Index code) {
        decltype(sum) part;
        std::memcpy(&part, costs(code) + first, sizeof part);
        sum += part;
      });
      std::memcpy(sums + first, &sum, sizeof sum);
    }
  }

  /// Tries the anchors of the lowest score. Returns false if no letter can be one.
  PAULIUM_INLINE bool try_anchors(const Letters& letters) {
    const Cost* const scores = table_.scores.data();
    const ImageAnchor* const anchors = table_.anchors.data();
    const std::size_t slots = slots_;
    add_up<kWide>(letters, slots, sums_, [&](Index code) { return scores + code * slots; });
    const auto score_of = [&](Index code) {
      const bool serves = (code % 4 != 0) & (anchors[code / 4].lanes != 0);
      return Word{sums_[code / 4]} << 32 | (static_cast<Word>(serves) - 1);
    };
    // The lowest score with its first letter, and with its last.
    Word first = ~Word{0};
    Word last = first;
    for_each(letters, [&](Index code) {
      const Word score = score_of(code);
      first = (score | code) < first ? score | code : first;
      last = (score | ~code) < last ? score | ~code : last;
    });
    if (first == ~Word{0}) return false;
    if (static_cast<Index>(first) == ~static_cast<Index>(last)) [[likely]]
      return try_lanes(letters, static_cast<Index>(first) / 4), true;
    for (Index k = 0; k < letters.count; ++k) {
      if (score_of(letters.codes[k]) >> 32 == first >> 32 && anchors[letters.codes[k] / 4].lanes != 0)
        try_lanes(letters, letters.codes[k] / 4);
    }
    return true;
  }

  void try_lanes(const Letters& letters, Index anchor) {
    const Index used = table_.anchors[anchor].lanes;
    const std::size_t lanes = group_.lanes;
    const Index* const entries = table_.entries_of(anchor);
    const Cost* const all = group_.costs.data();
    const auto costs = [&](Index code) { return all + (4 * entries[code / 4] + code % 4) * lanes; };
    if (lanes == 8) {
      add_up<8>(letters, 8, lane_sums_, costs);
    } else {
      add_up<kWide>(letters, used, lane_sums_, costs);
    }
    Index least = cost_;
    for (Index first = 0; first < used; first += 8) {
      const Index of_eight = WordLanes<Simd>::least_of_eight(lane_sums_ + first);
      least = of_eight < least ? of_eight : least;
    }
    if (least < cost_) best_.fixers = 0;
    cost_ = least;
    for (Index first = 0; first < used; first += 8) {
      unsigned tied = WordLanes<Simd>::equal_of_eight(lane_sums_ + first, least);
      for (tied &= used - first < 8 ? (1U << (used - first)) - 1 : 255; tied != 0; tied &= tied - 1)
        consider(anchor, first + lowest_bit(tied));
    }
  }

  /// Of the whole image. Equal keys stand for equal strings, but for a chance of 2^-64.
  Word key_of(Index anchor, Index lane) const {
    const Index* const entries = table_.entries_of(anchor);
    const Qubit* const qubits = group_.qubits.data() + lane;
    Word key = 0;
    for_each(own_, [&](Index code) {
      key += group_.keys[4 * std::size_t{qubits[entries[code / 4] * group_.lanes]} + code % 4];
    });
    return key;
  }

  PAULIUM_INLINE Index turn_of(Index anchor, Index lane) const {
    if (group_.full_turn == 1) return 0;
    const ImageAnchor& own = table_.anchors[anchor];
    return (own.turn + group_.turns[own.first_turn + lane]) % group_.full_turn;
  }

  /// For an element that gives the lowest cost so far.
  PAULIUM_INLINE void consider(Index anchor, Index lane) {
    const ChosenImage fresh{anchor, lane, turn_of(anchor, lane), 1, false, true};
    if (best_.fixers == 0) [[likely]] {
      best_ = fresh;
      has_key_ = false;
      return;
    }
    if (!has_key_) key_ = key_of(best_.anchor, best_.lane);
    has_key_ = true;
    const Word key = key_of(anchor, lane);
    if (key < key_) {
      best_ = fresh;
      key_ = key;
    } else if (key == key_) {
      ++best_.fixers;
      best_.vanishes |= fresh.turn != best_.turn;
    }
  }

  PAULIUM_INLINE ChosenImage choose(const Word* string) {
    list(string, row_words_, own_);
    const bool labelled = !table_.labels.axes.empty();
    if (labelled) {
      find_label(string);
      list(label_, table_.words, of_label_);
    }
    cost_ = kNone;
    best_.fixers = 0;
    const auto no_anchor = static_cast<Index>(slots_);
    for (const Letters* letters = labelled ? &of_label_ : &own_;; letters = &own_) {
      if (table_.scores.empty()) return try_lanes(*letters, no_anchor), best_;
      if (try_anchors(*letters)) return best_;
      if (letters == &own_) return {no_anchor, 0, 0, 0, group_.full_turn > 1, true};
    }
  }

  /// Returns whether it fits the layout.
  PAULIUM_INLINE bool build_image(const ChosenImage& found) {
    static constexpr Word kBits[]{0, 1, Word{1} << 32, 1 + (Word{1} << 32)};
    const Index* const entries = table_.entries_of(found.anchor);
    const Index* const slots = group_.slots.data() + found.lane;
    const std::size_t lanes = group_.lanes;
    Word* const image = image_;
    for (std::size_t w = 0; w <= group_.words; ++w) {
      image[w] = 0;
      // Or the loop becomes a call.
      asm("");
    }
    for_each(own_, [&](Index code) {
      const Index slot = slots[entries[code / 4] * lanes];
      image[slot / kQubitsPerWord] |= kBits[code % 4] << slot % kQubitsPerWord;
    });
    return image[group_.words] == 0;
  }

  const ImageTable& table_;
  const ImageLanes& group_;
  std::size_t row_words_;
  std::size_t slots_;
  Word* label_;
  Word* reached_;
  Word* image_;
  Letters own_;
  Letters of_label_;
  Cost* sums_;
  Cost* lane_sums_;

  ChosenImage best_{};
  Index cost_ = kNone;
  Word key_ = 0;
  bool has_key_ = false;
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
