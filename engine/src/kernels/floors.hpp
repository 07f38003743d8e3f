// Floors and sampling inside a kernel. A string is weighed and hashed once, when it is first
// judged. After that, judging it is one more comparison on SIMD lanes.
#pragma once

#include <type_traits>

#include "kernels/sink.hpp"
#include "kernels/string_table.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// For tiles, by their numbers in the table.
template <class Simd, unsigned K, Numbers N>
class TileFloors {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  static constexpr unsigned C = doubles_in(N);

 public:
  TileFloors(Strings<K> strings, Workspace& space, const Sink& sink)
      : strings_(strings), space_(space), sink_(sink) {}

  /// After the tiles have been renumbered, or have got other lanes.
  void forget() { known_ = 0; }
  void set_known(Index end) { known_ = end; }

  /// Notes the tiles that have been added, and makes room for `more`. `offsets` take a tile's base
  /// to its lanes.
  void update(const StringTable<Simd, K>& table, const Word* offsets, Index more) {
    const std::size_t room = std::size_t{table.end()} + more;
    floors_ = space_.floors.reserve(room * kLanes, std::size_t{known_} * kLanes);
    hashes_ = space_.hashes.reserve(room, known_);
    if (known_ == 0) prepare_lanes(offsets);
    for (; known_ < table.end(); ++known_) note(known_, table[known_], hash(table[known_]));
  }

  /// Of a string, or of a tile's base, if the rule samples. That of a product is an XOR.
  PAULIUM_INLINE Word hash(const Word* string) const {
    const StringTests& tests = sink_.rule.tests();
    return tests.samples ? tests.sampler.hash(string, strings_.words()) : 0;
  }
  PAULIUM_INLINE Word hash(Index number) const { return hashes_[number]; }

  PAULIUM_INLINE void note(Index number, const Word* base, Word base_hash) {
    const StringTests& tests = sink_.rule.tests();
    const std::size_t words = strings_.words();
    hashes_[number] = base_hash;
    double* const floors = floors_ + std::size_t{number} * kLanes;
    Temporary<K> image(images_ + kLanes * words);
    if (!tests.weighs) {
      for (unsigned lane = 0; lane < kLanes; ++lane) floors[lane] = tests.floor_at(0);
    } else if (tests.weigher.has_images()) {
      tests.weigher.image(base, words, image);
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        floors[lane] = tests.floor_at(tests.weigher.count(
            words, [&](std::size_t w) { return image[w] ^ images_[lane * words + w]; }));
      }
    } else {
      Word* const string = images_ + kLanes * words;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        strings_.combine(base, offsets_ + lane * words, string);
        floors[lane] = tests.floor_at(tests.weigher(string));
      }
    }
  }

  /// The lanes, from `at` on, whose size is at least this share of their floor.
  PAULIUM_INLINE unsigned reach(Index number, unsigned at, Batch size, Batch share) const {
    return Simd::bits(size >= share * Simd::load(floors_ + std::size_t{number} * kLanes + at));
  }

  PAULIUM_INLINE void move(Index from, Index to) {
    hashes_[to] = hashes_[from];
    for (unsigned at = 0; at < kLanes; at += Simd::kWidth)
      Simd::store(floors_ + to * kLanes + at, Simd::load(floors_ + from * kLanes + at));
  }

  /// Judges a tile with what was noted under `number`, and stores it at `to`. Returns whether any
  /// of it lives. Under sampling, `key` is the gate's.
  PAULIUM_INLINE bool judge(Cut<N, Simd>& cut, const double* tile, double* to, Index number,
                            bool samples, Word key) const {
    unsigned lives = 0;
    for (unsigned at = 0; at < kLanes; at += Simd::kWidth) {
      Batch value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = Simd::load(tile + v * kLanes + at);
      const Batch floor = Simd::load(floors_ + std::size_t{number} * kLanes + at);
      const auto hashes = [&] { return Ints::load(lane_hashes_ + at) ^ hashes_[number]; };
      lives |= samples ? cut.sample(value, floor, hashes, key) : cut(value, floor);
      for (unsigned v = 0; v < C; ++v) Simd::store(to + v * kLanes + at, value[v]);
    }
    return lives != 0;
  }

 private:
  void prepare_lanes(const Word* offsets) {
    const StringTests& tests = sink_.rule.tests();
    const std::size_t words = strings_.words();
    known_ = 1;
    offsets_ = offsets;
    images_ = space_.images.reserve((kLanes + 1) * words);
    strings_.clear(images_);
    const bool has_images = tests.weighs && tests.weigher.has_images();
    for (unsigned bit = 1; bit < kLanes; bit *= 2) {
      Word* const image = images_ + bit * words;
      if (has_images) tests.weigher.image(offsets + bit * words, words, image);
      lane_hashes_[bit] = hash(offsets + bit * words);
      for (unsigned lane = 1; lane < bit; ++lane) {
        if (has_images) strings_.combine(image, images_ + lane * words, image + lane * words);
        lane_hashes_[bit + lane] = lane_hashes_[bit] ^ lane_hashes_[lane];
      }
    }
  }

  Strings<K> strings_;
  Workspace& space_;
  const Sink& sink_;
  Index known_ = 0;
  double* floors_ = nullptr;
  Word* hashes_ = nullptr;
  const Word* offsets_ = nullptr;
  /// Of the offsets, and then room for one more string.
  Word* images_ = nullptr;
  Word lane_hashes_[kLanes]{};
};

/// For single strings, by their numbers in the table.
template <class Simd, unsigned K, Numbers N>
class TermFloors {
  static constexpr unsigned C = doubles_in(N);
  /// Real coefficients lie side by side.
  using Lanes = std::conditional_t<N == Numbers::real, Simd, ScalarLanes>;

 public:
  TermFloors(Strings<K> strings, Workspace& space, Sink& sink)
      : strings_(strings), space_(space), sink_(sink) {}

  /// After the table has been renumbered.
  void forget() { known_ = 0; }

  /// Judges the products of the first strings of `pairs` with the generator, whose coefficients
  /// follow the table's. It packs those that live, and returns their number.
  Index judge_children(const StringTable<Simd, K>& table, const Word* generator, Pair* pairs,
                       Index count, Word gates) {
    const StringTests& tests = sink_.rule.tests();
    const bool remembers = sink_.rule.judges_sizes();
    if (remembers) update(table, count);
    const Word shift = tests.samples ? tests.sampler.hash(generator, strings_.words()) : 0;
    const Word key = tests.sampler.key(gates);
    double* const values = space_.values.data() + std::size_t{table.end()} * C;
    Temporary<K> child(space_.images.reserve(2 * strings_.words()) + strings_.words());
    Cut<N> cut(sink_.rule);
    Index kept = 0;
    for (Index k = 0; k < count; ++k) {
      const Index parent = pairs[kept].first = pairs[k].first;
      strings_.combine(table[parent], generator, child);
      double* const value = values + std::size_t{kept} * C;
      for (unsigned v = 0; v < C; ++v) value[v] = values[std::size_t{k} * C + v];
      const double floor = floor_of(child);
      if (remembers) floors_[known_ + kept] = floor;
      if (!tests.samples) {
        kept += cut(value, floor);
        continue;
      }
      const Word hash = hashes_[known_ + kept] = hashes_[parent] ^ shift;
      kept += cut.sample(
          value, floor, [&] { return WordLanes<ScalarLanes>::Words{hash}; }, key);
    }
    cut.add_to(sink_.tally);
    if (remembers) known_ += kept;
    return kept;
  }

  /// Judges every string of the table. Returns how many have no term left.
  Index judge_all(const StringTable<Simd, K>& table, Word gates) {
    update(table, 0);
    const Index end = table.end();
    double* const values = space_.values.reserve((std::size_t{end} + kLanes) * C, end * C);
    for (Index number = end; number < end + Lanes::kWidth - 1; ++number) {
      values[number] = 0;
      floors_[number] = 1;
    }
    const bool samples = sink_.rule.tests().samples;
    const Word key = sink_.rule.tests().sampler.key(gates);
    Cut<N, Lanes> cut(sink_.rule);
    Index living = 0;
    for (std::size_t at = 0; at < end; at += Lanes::kWidth) {
      typename Lanes::Batch value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = Lanes::load(values + at * C + v);
      const auto floor = Lanes::load(floors_ + at);
      const auto hashes = [&] { return WordLanes<Lanes>::load(hashes_ + at); };
      living += count_bits(samples ? cut.sample(value, floor, hashes, key) : cut(value, floor));
      for (unsigned v = 0; v < C; ++v) Lanes::store(values + at * C + v, value[v]);
    }
    cut.add_to(sink_.tally);
    return end - 1 - living;
  }

 private:
  PAULIUM_INLINE double floor_of(const Word* string) const {
    const StringTests& tests = sink_.rule.tests();
    if (!tests.weighs) return tests.floor_at(0);
    if (!tests.weigher.has_images()) return tests.floor_at(tests.weigher(string));
    Temporary<K> image(space_.images.data());
    tests.weigher.image(string, strings_.words(), image);
    return tests.floor_at(
        tests.weigher.count(strings_.words(), [&](std::size_t w) { return image[w]; }));
  }

  void update(const StringTable<Simd, K>& table, Index more) {
    const StringTests& tests = sink_.rule.tests();
    const std::size_t room = std::size_t{table.end()} + more + kLanes;
    floors_ = space_.floors.reserve(room, known_);
    hashes_ = space_.hashes.reserve(room, known_);
    space_.images.reserve(2 * strings_.words());
    for (; known_ < table.end(); ++known_) {
      floors_[known_] = floor_of(table[known_]);
      if (tests.samples) hashes_[known_] = tests.sampler.hash(table[known_], strings_.words());
    }
  }

  Strings<K> strings_;
  Workspace& space_;
  Sink& sink_;
  Index known_ = 0;
  double* floors_ = nullptr;
  Word* hashes_ = nullptr;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
