#pragma once

#include "kernels/products/product_tables.hpp"
#include "kernels/rows/merge.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// The product of two rows. `value` gets its real and imaginary parts.
template <unsigned K>
PAULIUM_INLINE void multiply_rows(Strings<K> strings, const Word* a, double a_im, const Word* b,
                                  Word* string, double* value) {
  const std::size_t words = strings.words();
  unsigned phase = 0;
  for (std::size_t w = 0; w < words; ++w) phase += product_phase(a[w], b[w]);
  strings.combine(a, b, string);
  const double a_re = as_double(a[words]);
  const double b_re = as_double(b[words]);
  const double b_im = as_double(b[words + 1]);
  value[phase & 1] = signed_value(a_re * b_re - a_im * b_im, phase >> 1 & 1);
  value[~phase & 1] = signed_value(a_re * b_im + a_im * b_re, (phase + 1) >> 1 & 1);
}

/// Accumulates one class of a product in cache. A string's contributions are added in the order of
/// the left factor's rows.
template <class Simd, unsigned K>
class ClassProduct {
 public:
  ClassProduct(const FactorPair& factors, Workspace& space, Sink& sink)
      : factors_(factors),
        space_(space.products),
        sink_(sink),
        strings_(sink.shape().words),
        table_(strings_, space_.table, 4),
        pairs_(space_.pairs.reserve(speed_switches.product_batch.size + kRun)) {}

  void run(Index target) {
    const ClassedRows& left = factors_.left;
    const Index* const starts = factors_.right.starts.data();
    table_.reset(space_.last_size);
    weight_ = factors_.square && target != 0 ? 2 : 1;
    Index count = 0;
    for (Index first = 0; first < left.classes.size(); ++first) {
      const Index partner = left.classes[first] ^ target;
      const Index end = factors_.square && partner < left.classes[first] ? 0 : starts[partner + 1];
      // Classes are short, so writing a whole run of pairs is cheaper than counting them.
      for (Index second = starts[partner]; second < end; second += kRun) {
        for (Index k = 0; k < kRun; ++k) pairs_[count + k] = {first, second + k};
        count += end - second < kRun ? end - second : kRun;
        if (speed_switches.product_batch.reached_by(count)) accumulate(std::exchange(count, 0));
      }
    }
    accumulate(count);
    space_.last_size = table_.end();
    write_table(table_, space_.sums.data(), sink_, 2);
  }

 private:
  static constexpr Index kRun = 8;

  void accumulate(Index count) {
    const std::size_t words = strings_.words();
    const Word* const left = factors_.left.rows.data();
    const Word* const right = factors_.right.rows.data();
    Pair* const pairs = pairs_;
    if (factors_.pairing != Pairing::all) {
      const auto skipped = static_cast<unsigned>(factors_.pairing == Pairing::commuting);
      Index kept = 0;
      for (Index k = 0; k < count; ++k) {
        const Pair pair = pairs[kept] = pairs[k];
        Word overlap = 0;
        for (std::size_t w = 0; w < words; ++w) {
          overlap ^= swap_halves(left[pair.first * (words + 2) + w]) &
                     right[pair.second * (words + 2) + w];
        }
        kept += parity(overlap) ^ skipped;
      }
      count = kept;
    }
    table_.reserve(count);
    auto table = table_;
    const std::size_t used = 2 * std::size_t{table.end()};
    double* const values = space_.sums.reserve(used + 2 * count, used);
    std::memset(values + used, 0, 2 * sizeof(double) * count);
    Temporary<K> string = Scratch<K>(space_.scratch, strings_, 1)[0];
    const double weight = weight_;
    for (Index k = 0; k < count; ++k) {
      const Word* a = left + pairs[k].first * (words + 2);
      double value[2];  // NOLINT(modernize-avoid-c-arrays)
      multiply_rows(strings_, a, as_double(a[words + 1]), right + pairs[k].second * (words + 2),
                    string, value);
      double* const sum = values + 2 * std::size_t{table.intern(string)};
      sum[0] += weight * value[0];
      sum[1] += weight * value[1];
    }
    table_ = table;
    if (++batches_ % 256 == 0) sink_.poll();
  }

  const FactorPair& factors_;
  ProductSpace& space_;
  Sink& sink_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  Pair* pairs_;
  double weight_ = 1;
  unsigned batches_ = 0;
};

/// Writes the products of class `target` that the actions make of some rows, not yet merged. With
/// real rows, only real parts are written. Pairs are listed first, so that the arithmetic runs in
/// one long loop.
template <class Simd, unsigned K>
class ActionProduct {
 public:
  ActionProduct(const ActionTable& table, const Word* rows, Index target, Workspace& space,
                Sink& sink)
      : table_(table),
        rows_(rows),
        target_(target),
        space_(space.products),
        sink_(sink),
        stride_(sink.shape().stride()),
        strings_(sink.shape().words),
        pairs_(space_.pairs.reserve(2 * speed_switches.product_batch.size + 64 + kRun)),
        firing_(space_.firing.reserve(table.inverted.size() + 1)) {}

  void run(std::size_t rows) {
    Index count = 0;
    for (Index row = 0; row < rows; ++row) {
      const Word* string = rows_ + row * stride_;
      const Index partner = table_.invariant_classes > 0 ? 0 : table_.hash(string) ^ target_;
      const Index begin = table_.actions.starts[partner];
      const Index end = table_.actions.starts[partner + 1];
      if (begin == end) continue;
      const Index parts = find_firing(string, begin, end);
      for (Index part = 0; part < parts; ++part) {
        Word firing = firing_[part];
        Pair* next = pairs_ + count;
        count += count_bits(firing);
        // In runs, because few fire and their number is unpredictable.
        do {
          for (Index k = 0; k < kRun; ++k, firing &= firing - 1) {
            *next++ = {row, begin + 64 * part + lowest_bit(firing | Word{1} << 63)};
          }
        } while (firing != 0);
        if (speed_switches.product_batch.reached_by(count / 2)) write(std::exchange(count, 0));
      }
    }
    write(count);
  }

 private:
  static constexpr Index kRun = 6;

  /// Sets bit k of `firing_` if action `begin` + k fires. Returns the number of words.
  PAULIUM_INLINE Index find_firing(const Word* string, Index begin, Index end) {
    const Index parts = (end - begin + 63) / 64;
    const Index first = begin / 64;
    const Index held = (end - 1) / 64 - first + 1;
    Word* __restrict const firing = firing_;
    const bool direct = end - begin <= 64 && !speed_switches.indexed_trigger_words.reached_by(
                                                 (end - begin) * strings_.words());
    for (Index k = 0; k < held; ++k) firing[k] = table_.inverted[first + k];
    firing[held] = 0;
    if (!direct) {
      strings_.for_each_hit(table_.syndromes, string, [&](const Word* hit) {
        for (Index k = 0; k < held; ++k) firing[k] ^= hit[first + k];
      });
    }
    for (Index k = 0; k < parts; ++k) {
      firing[k] = firing[k] >> begin % 64 | firing[k + 1] << 1 << (63 - begin % 64);
    }
    if (direct) {
      Word anticommuting = 0;
      const Word* trigger = &table_.swapped_triggers[begin * strings_.words()];
      for (Word k = 0; k < end - begin; ++k) {
        anticommuting |= Word{strings_.overlap_parity(string, trigger + k * strings_.words())} << k;
      }
      firing[0] ^= anticommuting;
    }
    firing[parts - 1] &= ~Word{0} >> (64 * parts - (end - begin));
    return parts;
  }

  const Word* action(Pair pair) const {
    return &table_.actions.rows[pair.second * (strings_.words() + 2)];
  }

  /// Keeps the pairs whose product is in the class, by counts that no permutation changes.
  Index select_invariant_class(Index count) {
    Index kept = 0;
    for (Index k = 0; k < count; ++k) {
      const Pair pair = pairs_[kept] = pairs_[k];
      Word letters = 0;
      for (std::size_t w = 0; w < strings_.words(); ++w) {
        const Word word = rows_[pair.first * stride_ + w] ^ action(pair)[w];
        letters +=
            count_bits(word) + 256 * count_bits(word >> 32) + 65536 * count_bits(y_bits(word));
      }
      kept +=
          static_cast<Index>((mix(0, letters) >> 32) * table_.invariant_classes >> 32 == target_);
    }
    return kept;
  }

  void write(Index count) {
    if (table_.invariant_classes > 1) count = select_invariant_class(count);
    const std::size_t words = strings_.words();
    const std::size_t stride = stride_;
    RowCursor cursor(sink_);
    Temporary<K> string = Scratch<K>(space_.scratch, strings_, 1)[0];
    for (Index k = 0; k < count; ++k) {
      const Word* row = rows_ + pairs_[k].first * stride;
      const double im = stride > words + 1 ? as_double(row[words + 1]) : 0;
      double value[2];  // NOLINT(modernize-avoid-c-arrays)
      multiply_rows(strings_, row, im, action(pairs_[k]), string, value);
      Word* const out = cursor.next();
      strings_.copy(string, out);
      out[stride - 1] = as_word(value[1]);
      out[words] = as_word(value[0]);
      cursor.advance(1);
    }
    cursor.flush();
  }

  const ActionTable& table_;
  const Word* rows_;
  Index target_;
  ProductSpace& space_;
  Sink& sink_;
  std::size_t stride_;
  Strings<K> strings_;
  Pair* pairs_;
  Word* firing_;
};

}  // namespace paulium::engine
