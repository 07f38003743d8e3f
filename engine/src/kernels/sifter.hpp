#pragma once

#include "kernels/presence.hpp"
#include "kernels/tiles.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// A rotation of a table of real terms, in two parts. Most terms that anticommute with the
/// generator have no partner in the table. This finds the pairs, and rotates the others on SIMD
/// lanes.
///
/// Each string has marks for a window of steps: see `Stage::marks`. Without those tables a window
/// is one step.
template <class Simd, unsigned K>
class Sifter {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  using Table = StringTable<Simd, K>;

 public:
  Sifter(const Stage& stage, Workspace& space, Sink& sink)
      : stage_(stage),
        sink_(sink),
        space_(space),
        strings_(stage.words),
        presence_(strings_, space) {}

  /// After the table has been renumbered.
  void forget() {
    presence_.forget();
    marked_ = 0;
  }

  /// Lists the pairs of which the table has both, in the workspace's `pairs`, and returns their
  /// number.
  Index find_pairs(const Table& table, Index index) {
    place_ = update_marks(table, index);
    Index* const listed = space_.indices.reserve(table.end() + 2 * kLanes);
    const Index* const seekers = space_.seekers.data();
    const unsigned bit = 31 - place_;
    std::size_t count = 0;
    for (Index at = 0, end = table.end(); at < end; at += kLanes) {
      count += list_lanes<Simd, kLanes>(Ints::bits_of_eight(seekers + at, bit), at, listed + count);
    }
    if (size_switches.filtered_table.reached_by(table.end()))
      count = keep_likely(table, stage_.generator(index), count);
    return look_up(table, stage_.generator(index), count);
  }

  /// After `find_pairs`, rotates the terms that it left out. Those that make a new term are listed
  /// first in the workspace's `pairs`, and the new coefficients follow the table's. Returns their
  /// number.
  Index rotate_lone(const Table& table, Index index, std::size_t& emptied) {
    const Step& step = stage_.steps[index];
    const std::size_t end = table.end();
    const std::size_t born = __builtin_fabs(step.sin) < kSmallSine
                                 ? shrink<false>(end, step, emptied)
                                 : shrink<true>(end, step, emptied);
    Pair* const pairs = space_.pairs.reserve(born);
    double* const children = space_.values.reserve(end + born, end) + end;
    const double* const offspring = space_.offspring.data();
    const Index* const parents = space_.indices.data();
    Temporary<K> generator(space_.scratch.data() + strings_.words());
    strings_.copy(stage_.generator(index), generator);
    for (std::size_t k = 0; k < born; ++k) {
      const Index parent = pairs[k].first = parents[k];
      children[k] = signed_value(offspring[parent], strings_.turn_sign(generator, table[parent]));
    }
    return static_cast<Index>(born);
  }

 private:
  static constexpr Word kActive = Word{1} << 63;
  /// Under this, few terms die or make another in one step.
  static constexpr double kSmallSine = 0.06;

  /// Returns the step's place in its window.
  unsigned update_marks(const Table& table, Index index) {
    const bool tabulated = K > 0 && !stage_.marks.empty();
    const Index window = tabulated ? index / Stage::kWindow : index;
    const std::size_t first = window == window_ ? marked_ : 0;
    const std::size_t end = marked_ = table.end();
    window_ = window;
    Word* const marks = space_.marks.reserve(end + kLanes, first);
    Index* const seekers = space_.seekers.reserve(end + kLanes, first);
    const auto mark_all = [&](auto marks_of) {
      for (std::size_t number = first; number < end; ++number) {
        const Word mine = marks[number] = marks_of(table[number]);
        seekers[number] = static_cast<Index>(mine & mine >> 32);
      }
      std::memset(marks + end, 0, kLanes * sizeof(Word));
      std::memset(seekers + end, 0, kLanes * sizeof(Index));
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
    const Index side = stage_.steps[index].pivots[0];
    const auto side_of = [&](const Word* string) {
      return (string[K == 1 ? 0 : side / 64] >> side % 64 & 1) << 31;
    };
    if (stage_.plan.kind == Plan::Kind::commuting) {
      // The table is one coset, on all of which the step is active.
      mark_all([&](const Word* string) { return kActive | side_of(string); });
      return 0;
    }
    Temporary<K> swapped(space_.scratch.data() + strings_.words());
    for (std::size_t w = 0; w < strings_.words(); ++w)
      swapped[w] = swap_halves(stage_.generator(index)[w]);
    mark_all([&](const Word* string) {
      return Word{strings_.overlap_parity(string, swapped)} << 63 | side_of(string);
    });
    return 0;
  }

  /// Shortens the list in the workspace's `indices` to the strings that may have a partner.
  [[gnu::noinline]] std::size_t keep_likely(const Table& table, const Word* generator,
                                            std::size_t count) {
    presence_.update(table);
    Index* const listed = space_.indices.data();
    const auto presence = presence_;
    const Index shift = presence.hash(generator);
    std::size_t likely = 0;
    for (std::size_t k = 0; k < count; ++k) {
      likely += presence.may_have(listed[likely] = listed[k], shift);
    }
    return likely;
  }

  /// Pairs the listed strings that have a partner, and takes the step out of their marks.
  [[gnu::noinline]] Index look_up(const Table table, const Word* generator, std::size_t count) {
    const Index* const listed = space_.indices.data();
    Pair* const pairs = space_.pairs.reserve(count + 1);
    Temporary<K> partner(space_.scratch.data() + strings_.words());
    std::size_t found = 0;
    for (std::size_t k = 0; k < count; ++k) {
      strings_.combine(table[listed[k]], generator, partner);
      const Index second = table.find(partner);
      pairs[found] = {listed[k], second};
      found += static_cast<std::size_t>(second != 0);
    }
    Word* const marks = space_.marks.data();
    const Word bit = kActive >> place_;
    for (std::size_t k = 0; k < found; ++k) {
      marks[pairs[k].first] ^= bit;
      marks[pairs[k].second] ^= bit;
    }
    return static_cast<Index>(found);
  }

  /// Lists the terms that make another in the workspace's `indices`, with its size in `offspring`.
  /// Unless the step is `Busy`, a branch skips the cuts for batches that surely need none.
  template <bool Busy>
  [[gnu::noinline]] std::size_t shrink(std::size_t end, const Step& step, std::size_t& emptied) {
    double* const values = space_.values.reserve(end + kLanes, end);
    double* const offspring = space_.offspring.reserve(end + kLanes);
    std::memset(values + end, 0, kLanes * sizeof(double));
    const Word* const marks = space_.marks.data();
    Index* const parents = space_.indices.data();
    const auto [least, most] = sink_.rule.quiet_sizes(step.cos, step.sin);
    const Batch cos(step.cos);
    const Batch sin(step.sin);
    const Word bit = kActive >> place_;
    Cut<Numbers::real, Simd> cut(sink_.rule);
    Cut<Numbers::real, Simd> quiet(cut);
    std::size_t born = 0;
    std::size_t died = 0;
    for (std::size_t at = 0; at < end; at += Simd::kWidth) {
      const Batch value = Simd::load(values + at);
      const auto active = Ints::equal(Ints::load(marks + at) & bit, bit);
      const Batch size = Simd::where(active, Simd::abs(value));
      Batch shrunk = Simd::select(active, cos * value, value);
      if (Busy ||
          __builtin_expect(
              Simd::bits((size > Batch(most)) | Ints::is_between_zero_and(least, size)), 0) != 0) {
        Batch child = Simd::where(active, sin * value);
        Simd::store(offspring + at, child);
        born += list_lanes<Simd>(cut(&child), static_cast<Index>(at), parents + born);
        died += count_bits(Simd::bits(size > Batch(0.0)) & ~cut(&shrunk));
      } else {
        quiet.count(size);
      }
      Simd::store(values + at, shrunk);
    }
    emptied += died;
    quiet.multiply_counted(__builtin_fabs(step.sin));
    cut.add(quiet);
    cut.add_to(sink_.tally);
    return born;
  }

  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  Strings<K> strings_;
  Presence<Simd, K> presence_;
  /// The strings that have marks, and for which window.
  Index marked_ = 0;
  Index window_ = 0;
  /// Of the step under way, in its window.
  unsigned place_ = 0;
};

}  // namespace paulium::engine
