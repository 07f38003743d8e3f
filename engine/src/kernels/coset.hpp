#pragma once

#include "kernels/floors.hpp"
#include "kernels/tiles.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// One coset of a commuting stage, as tiles that are found by their base strings.
///
/// Inside, a coefficient multiplies i^(y mod 2) X^x Z^z, where y counts the Y's. That differs from
/// the Hermitian string by the sign (-1)^(y / 2). In this basis iGP is the string G ^ P times
///
///     (-1)^(z(G)·x(P) + y(G) / 2 + (y(G) odd ? 1 : y(P))),
///
/// and on a coset the exponent is linear in P. So it splits into a part for the tile and a part
/// for the lane.
template <class Simd, unsigned K, Numbers N>
class Coset {
  using Math = TileMath<Simd, N>;
  static constexpr unsigned C = doubles_in(N);
  static constexpr unsigned kLaneBits = 3;

 public:
  Coset(const Stage& stage, Workspace& space, Sink& sink)
      : stage_(stage),
        sink_(sink),
        space_(space),
        strings_(stage.words),
        table_(strings_, space_.strings, 4),
        floors_(strings_, space_, sink) {}

  /// In tiles.
  Index size() const { return table_.end() - 1; }

  std::size_t bytes() const {
    return table_.bytes() + size() * (Math::kDoubles + 1) * sizeof(double);
  }

  /// Spends the lanes on directions in which the active steps move.
  void choose_lanes(const Index* active, Index steps, const Word* const* rows, Index count) {
    pick_pivots(active, steps, rows, count);
    const Word* const member = rows[0];
    const BitTable& rest = stage_.partition.rest;
    const unsigned y_count = strings_.y_count(member);
    Temporary<K> direction(scratch(0));
    Temporary<K> neighbour(scratch(1));
    strings_.clear(offset(0));
    y_pattern_ = 0;
    for (unsigned k = 0; k < kLaneBits; ++k) {
      const auto [word, bit] = lanes_[k];
      for (std::size_t w = 0; w < strings_.words(); ++w) direction[w] = w == word ? bit : 0;
      if ((rest.mask[word] & bit) != 0) strings_.combine(direction, rest.row(word, bit), direction);
      for (unsigned lane = 0; lane < 1U << k; ++lane) {
        strings_.combine(offset(lane), direction, offset(lane | 1U << k));
      }
      strings_.combine(member, direction, neighbour);
      y_pattern_ |= ((strings_.y_count(neighbour) ^ y_count) & 1) << k;
    }
  }

  void load(const Word* const* rows, Index count) {
    table_.reset(count);
    floors_.forget();
    auto table = table_;
    double* const values = space_.values.reserve((std::size_t{count} + 2) * Math::kDoubles);
    Math::clear(values);
    Temporary<K> base(scratch(0));
    // Copies, which the stores below cannot be taken to change.
    const Lanes lanes = lanes_;
    const Word* const offsets = offset(0);
    for (Index k = 0; k < count; ++k) {
      const Word* row = rows[k];
      const unsigned lane = lanes.of(row);
      strings_.combine(row, offsets + lane * strings_.words(), base);
      Math::clear(values + table.end() * Math::kDoubles);
      double* const tile = values + table.intern(base) * Math::kDoubles;
      const unsigned negate = strings_.y_count(row) >> 1 & 1;
      for (unsigned v = 0; v < C; ++v) {
        tile[v * kLanes + lane] = signed_value(as_double(row[strings_.words() + v]), negate);
      }
    }
    table_ = table;
  }

  void rotate(Index index) {
    const Step& step = stage_.steps[index];
    const Word* generator = stage_.generator(index);
    const unsigned distance = lanes_.of(generator);
    Temporary<K> shift(scratch(0));
    strings_.combine(generator, offset(distance), shift);
    Temporary<K> z_bits(scratch(1));
    for (std::size_t w = 0; w < strings_.words(); ++w) z_bits[w] = generator[w] >> 32;

    const bool even = step.y_count % 2 == 0;
    unsigned pattern = (even ? y_pattern_ : kLanes) ^ (step.y_count >> 1 & 1) * kLanes;
    for (unsigned k = 0; k < kLaneBits; ++k) {
      pattern ^= strings_.overlap_parity(z_bits, offset(1U << k)) << k;
    }
    const Word y_mask = even ? kLowHalf : 0;
    const auto tile_sign = [&](const Word* base) {
      Word bits = 0;
      for (std::size_t w = 0; w < strings_.words(); ++w) {
        bits ^= base[w] & (z_bits[w] ^ (base[w] >> 32 & y_mask));
      }
      return parity(bits);
    };

    Math math(step, distance, pattern, sink_.rule, stage_.derivative_grid,
              N == Numbers::backward ? space_.derivatives + std::size_t{index} * kLanes : nullptr);
    Index born = 0;
    if (strings_.difference(shift, offset(0)) == 0) {
      const auto table = table_;
      double* const values = space_.values.data();
      for (Index tile = 1; tile < table.end(); ++tile) {
        math.rotate_within(values + tile * Math::kDoubles, tile_sign(table[tile]));
      }
    } else {
      born = rotate_across(step, math, shift, tile_sign);
    }
    math.count_dropped(sink_.tally);
    end_step(step, shift, born);
  }

  void apply_noise(Index index) {
    const NoiseMap& noise = stage_.noises[stage_.steps[index].map];
    unsigned syndromes[kLanes];  // NOLINT(modernize-avoid-c-arrays)
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      syndromes[lane] = strings_.syndrome(noise, offset(lane));
    }
    // The factors of a tile depend on the syndrome of its base alone, and few of those occur.
    alignas(
        64) double factors[1U << Noise::kMaxProbes][kLanes];  // NOLINT(modernize-avoid-c-arrays)
    Word known = 0;
    Math math(stage_.steps[index], 0, 0, sink_.rule);
    for (Index tile = 1; tile < table_.end(); ++tile) {
      const unsigned base = strings_.syndrome(noise, table_[tile]);
      if ((known >> base & 1) == 0) {
        known |= Word{1} << base;
        for (unsigned k = 0; k < kLanes; ++k) factors[base][k] = noise.factors[base ^ syndromes[k]];
      }
      math.apply_noise(space_.values.data() + tile * Math::kDoubles, factors[base]);
    }
    math.count_dropped(sink_.tally);
    end_step(stage_.steps[index], nullptr, 0);
  }

  /// Zeroes the terms for which `keep(string, value)` is false, and forgets empty tiles. It may
  /// change a value, whose sign is that of the basis inside.
  template <class Keep>
  void retain(Keep keep) {
    double* const values = space_.values.data();
    Temporary<K> string(scratch(0));
    table_.filter([&](Index number, Index kept) {
      double* const tile = values + kept * Math::kDoubles;
      Math::copy(values + number * Math::kDoubles, tile);
      bool any = false;
      for (unsigned lanes = Math::nonzero_lanes(tile); lanes != 0; lanes &= lanes - 1) {
        double* const lane = tile + lowest_bit(lanes);
        strings_.combine(table_[number], offset(lowest_bit(lanes)), string);
        double value[C];  // NOLINT(modernize-avoid-c-arrays)
        for (unsigned v = 0; v < C; ++v) value[v] = lane[v * kLanes];
        const bool stays = keep(string, value);
        for (unsigned v = 0; v < C; ++v) lane[v * kLanes] = ScalarLanes::select(stays, value[v], 0);
        any |= stays;
      }
      return any;
    });
    floors_.forget();
  }

  void write(RowCursor& cursor) {
    const auto table = table_;
    const double* const values = space_.values.data();
    // First a flat list of the terms, so that no loop has an unpredictable length of 0 to 8.
    Index* const terms = space_.indices.reserve(std::size_t{table.end()} * kLanes);
    std::size_t count = 0;
    for (Index tile = 1; tile < table.end(); ++tile) {
      const unsigned lanes = Math::nonzero_lanes(values + tile * Math::kDoubles);
      count += list_lanes<Simd, kLanes>(lanes, tile * kLanes, terms + count);
    }
    Temporary<K> string(scratch(0));
    const Word* const offsets = offset(0);
    for (std::size_t done = 0; done < count;) {
      const std::size_t batch = count - done < cursor.room() ? count - done : cursor.room();
      Word* row = cursor.next();
      for (const std::size_t end = done + batch; done < end; ++done) {
        const Index tile = terms[done] / kLanes;
        const Index lane = terms[done] % kLanes;
        strings_.combine(table[tile], offsets + lane * strings_.words(), string);
        strings_.copy(string, row);
        row += strings_.words();
        const unsigned negate = strings_.y_count(string) >> 1 & 1;
        for (unsigned v = 0; v < C; ++v) {
          *row++ = as_word(signed_value(values[tile * Math::kDoubles + v * kLanes + lane], negate));
        }
      }
      cursor.advance(batch);
    }
  }

 private:
  /// A pivot bit, or no bit.
  struct Lane {
    Index word = 0;
    Word bit = 0;
    bool operator==(const Lane&) const = default;
    PAULIUM_INLINE unsigned in(const Word* string) const {
      return static_cast<unsigned>((string[K == 1 ? 0 : word] & bit) != 0);
    }
  };
  struct Lanes {
    PAULIUM_INLINE Lane& operator[](unsigned k) { return bits[k]; }
    PAULIUM_INLINE unsigned of(const Word* string) const {
      return bits[0].in(string) + 2 * bits[1].in(string) + 4 * bits[2].in(string);
    }
    Lane bits[kLaneBits];  // NOLINT(modernize-avoid-c-arrays)
  };

  Word* scratch(std::size_t k) const { return space_.scratch.data() + k * strings_.words(); }
  /// What takes a tile's base string to a lane's string.
  Word* offset(unsigned lane) const { return scratch(Workspace::kScratchStrings - kLanes + lane); }

  /// The pivots of the active steps that split a sample of the rows most evenly, so that tiles are
  /// full. For a small coset, just the first ones.
  void pick_pivots(const Index* active, Index steps, const Word* const* rows, Index count) {
    constexpr Index kSample = 32;
    const Index sample = size_switches.sampled_coset.reached_by(count) ? kSample : 0;
    Index scores[kLaneBits]{};  // NOLINT(modernize-avoid-c-arrays)
    lanes_ = {};
    for (Index k = 0; k < 2 * steps && (sample > 0 || scores[kLaneBits - 1] == 0); ++k) {
      const Step& step = stage_.steps[active[k / 2]];
      const Lane lane{step.pivots[k % 2] / 64, Word{1} << step.pivots[k % 2] % 64};
      if (step.kind != Operation::Kind::rotation || lane == lanes_[0] || lane == lanes_[1] ||
          lane == lanes_[2]) {
        continue;
      }
      Index set = 0;
      for (Index n = 0; n < sample; ++n) set += lane.in(rows[n * (count / kSample)]);
      const Index score = 1 + (2 * set < sample ? set : sample - set);
      unsigned place = kLaneBits;
      for (; place > 0 && scores[place - 1] < score; --place) {
        if (place == kLaneBits) continue;
        scores[place] = scores[place - 1];
        lanes_[place] = lanes_[place - 1];
      }
      if (place == kLaneBits) continue;
      scores[place] = score;
      lanes_[place] = lane;
    }
  }

  /// Returns the number of new tiles. They follow the table's, and the workspace's `indices` lists
  /// their parents.
  template <class TileSign>
  PAULIUM_INLINE Index rotate_across(const Step& step, Math& math, const Word* shift,
                                     TileSign tile_sign) {
    const auto table = table_;
    const Index end = table.end();
    Pair* const pairs = space_.pairs.reserve(end);
    Index* const lone = space_.indices.reserve(end);
    Temporary<K> partner(scratch(2));
    Index paired = 0;
    Index alone = 0;
    for (Index first = 1; first < end; ++first) {
      strings_.combine(table[first], shift, partner);
      const Index second = table.find(partner);
      pairs[paired] = {first, second};
      paired += static_cast<Index>(second > first);
      lone[alone] = first;
      alone += static_cast<Index>(second == 0);
    }

    double* const values =
        space_.values.reserve((std::size_t{end} + alone) * Math::kDoubles, end * Math::kDoubles);
    const auto tile = [=](Index number) { return values + number * Math::kDoubles; };
    for (Index k = 0; k < paired; ++k) {
      const auto [first, second] = pairs[k];
      math.rotate_pair(tile(first), tile(second), tile(second), tile_sign(table[first]));
    }
    // Tile 0 is all zeros, and stands in for a partner that is absent.
    Index born = 0;
    const bool decays = sink_.rule.decays();
    if (decays) floors_.update(table_, offset(0), 0);
    const typename Simd::Batch share(decays ? sink_.rule.tests().least_share(step.weight_change)
                                            : 0);
    for (Index k = 0; k < alone; ++k) {
      const Index first = lone[k];
      const auto keeps = [&](unsigned at, typename Simd::Batch size) {
        return __builtin_expect(decays, false) ? floors_.reach(first, at, size, share) : ~0U;
      };
      if (math.shrink(tile(first), keeps)) continue;
      lone[born] = first;
      born += static_cast<Index>(
          math.rotate_pair(tile(first), tile(0), tile(end + born), tile_sign(table[first])));
    }
    return born;
  }

  /// Applies the floors, and adds the new tiles: their parents' bases times `shift`.
  PAULIUM_INLINE void end_step(const Step& step, const Word* shift, Index born) {
    if (step.is_judged_by(sink_.rule) && !sink_.rule.has_judge()) {
      Temporary<K> copy(scratch(3));
      if (born > 0) strings_.copy(shift, copy);
      return apply_floors(step, copy, born);
    }
    if (born == 0) return;
    auto table = table_;
    table.reserve(born);
    const Index* const parents = space_.indices.data();
    Temporary<K> base(scratch(2));
    for (Index k = 0; k < born; ++k) {
      strings_.combine(table[parents[k]], shift, base);
      table.add(base);
    }
    table_ = table;
  }

  [[gnu::noinline]] void apply_floors(const Step& step, const Word* shift, Index born) {
    floors_.update(table_, offset(0), born);
    const bool samples = sink_.rule.tests().samples;
    const Word key = sink_.rule.tests().sampler.key(stage_.earlier_gates + step.gates);
    double* const values = space_.values.data();
    const auto tile = [=](Index number) { return values + number * Math::kDoubles; };
    Cut<N, Simd> cut(sink_.rule);
    const Index end = table_.end();
    Index empty = 0;
    for (Index number = 1; number < end; ++number) {
      empty +=
          static_cast<Index>(!floors_.judge(cut, tile(number), tile(number), number, samples, key));
    }
    Index* const parents = space_.indices.data();
    Temporary<K> base(scratch(2));
    const Word shift_hash = born > 0 ? floors_.hash(shift) : 0;
    Index kept = 0;
    for (Index k = 0; k < born; ++k) {
      strings_.combine(table_[parents[kept] = parents[k]], shift, base);
      floors_.note(end + kept, base, floors_.hash(parents[k]) ^ shift_hash);
      kept += static_cast<Index>(
          floors_.judge(cut, tile(end + k), tile(end + kept), end + kept, samples, key));
    }
    cut.add_to(sink_.tally);
    table_.reserve(kept);
    for (Index k = 0; k < kept; ++k) {
      strings_.combine(table_[parents[k]], shift, base);
      table_.add(base);
    }
    if (2 * empty > table_.end()) {
      table_.filter([&](Index from, Index to) {
        Math::copy(tile(from), tile(to));
        floors_.move(from, to);
        return Math::nonzero_lanes(tile(to)) != 0;
      });
    }
    floors_.set_known(table_.end());
  }

  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  TileFloors<Simd, K, N> floors_;
  Lanes lanes_;
  /// The lane bits that change the parity of the number of Y's.
  unsigned y_pattern_ = 0;
};

}  // namespace paulium::engine
