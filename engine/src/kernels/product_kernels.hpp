#pragma once

#include "kernels/row_kernels.hpp"
#include "products/tables.hpp"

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
  ClassProduct(const FactorPair& factors, Worker& worker)
      : factors_(factors),
        worker_(worker),
        strings_(worker.shape().words),
        table_(strings_, worker.space.strings, 4),
        pairs_(worker.space.pairs.reserve(kBatch + kRun)) {}

  void run(Index target) {
    const ClassedRows& left = factors_.left;
    const Index* const starts = factors_.right.starts.data();
    table_.reset(worker_.space.last_table_size);
    weight_ = factors_.square && target != 0 ? 2 : 1;
    Index count = 0;
    for (Index first = 0; first < left.classes.size(); ++first) {
      const Index partner = left.classes[first] ^ target;
      const Index end = factors_.square && partner < left.classes[first] ? 0 : starts[partner + 1];
      // Classes are short, so writing a whole run of pairs is cheaper than counting them.
      for (Index second = starts[partner]; second < end; second += kRun) {
        for (Index k = 0; k < kRun; ++k) pairs_[count + k] = {first, second + k};
        count += end - second < kRun ? end - second : kRun;
        if (count >= kBatch) accumulate(std::exchange(count, 0));
      }
    }
    accumulate(count);
    worker_.space.last_table_size = table_.end();
    write_table(table_, worker_.space.values.data(), worker_, 2);
  }

 private:
  static constexpr Index kBatch = 512;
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
          overlap ^= swap_halves(left[pair.first * (words + 2) + w]) & right[pair.second * (words + 2) + w];
        }
        kept += parity(overlap) ^ skipped;
      }
      count = kept;
    }
    table_.reserve(count);
    auto table = table_;
    const std::size_t used = 2 * std::size_t{table.end()};
    double* const values = worker_.space.values.reserve(used + 2 * count, used);
    std::memset(values + used, 0, 2 * sizeof(double) * count);
    Temporary<K> string(worker_.space.scratch.data());
    const double weight = weight_;
    for (Index k = 0; k < count; ++k) {
      const Word* a = left + pairs[k].first * (words + 2);
      double value[2];  // NOLINT(modernize-avoid-c-arrays)
      multiply_rows(strings_, a, as_double(a[words + 1]), right + pairs[k].second * (words + 2), string, value);
      double* const sum = values + 2 * std::size_t{table.intern(string)};
      sum[0] += weight * value[0];
      sum[1] += weight * value[1];
    }
    table_ = table;
    if (++batches_ % 256 == 0) worker_.poll();
  }

  const FactorPair& factors_;
  Worker& worker_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  Pair* pairs_;
  double weight_ = 1;
  unsigned batches_ = 0;
};

/// Writes the products of class `target` that the actions make of some rows, not yet merged. With
/// real rows, only real parts are written.
template <class Simd, unsigned K>
void apply_actions(const ActionTable& table, RowSpan rows, Index target, Worker& worker) {
  const RowShape shape = worker.shape();
  const Strings<K> strings(shape.words);
  const std::size_t words = strings.words();
  RowOutlet outlet(worker);
  Temporary<K> string(worker.space.scratch.data());
  for (const Word* row = rows.data; row != rows.data + rows.rows * shape.stride(); row += shape.stride()) {
    const Index partner = table.invariant_classes > 0 ? 0 : table.hash(row) ^ target;
    const Index begin = table.actions.starts[partner];
    const Index end = table.actions.starts[partner + 1];
    const double im = shape.values > 1 ? as_double(row[words + 1]) : 0;
    for (Index base = begin / 64 * 64; base < end; base += 64) {
      Word firing = table.inverted[base / 64];
      strings.for_each_hit(table.syndromes, row, [&](const Word* hit) { firing ^= hit[base / 64]; });
      if (base < begin) firing &= ~Word{0} << (begin - base);
      if (end - base < 64) firing &= ~(~Word{0} << (end - base));
      for (; firing != 0; firing &= firing - 1) {
        const Word* action = &table.actions.rows[(base + lowest_bit(firing)) * (words + 2)];
        double value[2];  // NOLINT(modernize-avoid-c-arrays)
        multiply_rows(strings, row, im, action, string, value);
        Word* const out = outlet.next();
        strings.copy(string, out);
        out[shape.stride() - 1] = as_word(value[1]);
        out[words] = as_word(value[0]);
        bool wanted = (out[words] | out[shape.stride() - 1]) != 0;
        if (table.invariant_classes > 1) {
          Word letters = 0;
          for (std::size_t w = 0; w < words; ++w) {
            letters += count_bits(string[w] & kLowHalf) + 3 * count_bits(string[w] >> 32) +
                       5 * count_bits(y_bits(string[w]));
          }
          wanted &= (mix(0, letters) >> 32) * table.invariant_classes >> 32 == target;
        }
        outlet.advance(static_cast<std::size_t>(wanted));
      }
    }
  }
  outlet.flush();
}

/// Adds the coefficients of equal strings so that their order does not matter, and so that
/// contributions that are equal and opposite cancel exactly.
///
/// Each is split into two parts on grids that the string's largest contribution fixes. Sums on
/// those grids do not round, and what lies below the second is under 2^-80 of that largest one.
template <class Simd, unsigned K>
void merge_unordered(Bucket bucket, Worker& worker) {
  struct Tally {
    /// First the largest size and the count, then the two numbers that round to the grids.
    double coarse;
    double fine;
  };
  const RowShape shape = worker.shape();
  const std::size_t rows = count_rows(bucket);
  StringTable<Simd, K> table(Strings<K>(shape.words), worker.space.strings, 2);
  table.reset(rows);
  Index* const numbers = worker.space.indices.reserve(rows);
  double* const sums = worker.space.values.reserve((rows + 1) * (2 * shape.values + 2));
  auto* const tallies = reinterpret_cast<Tally*>(sums + (rows + 1) * 2 * shape.values);
  std::memset(tallies, 0, (rows + 1) * sizeof(Tally));
  Index* next = numbers;
  for (const RowSpan& span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k) {
      const Word* row = span.data + k * shape.stride();
      Tally& tally = tallies[*next++ = table.intern(row)];
      const double re = __builtin_fabs(as_double(row[shape.words]));
      const double im = __builtin_fabs(as_double(row[shape.stride() - 1]));
      const double size = re > im ? re : im;
      tally.coarse = size > tally.coarse ? size : tally.coarse;
      tally.fine += 1;
    }
  }
  for (Index number = 1; number < table.end(); ++number) {
    constexpr Word kMantissaBits = 52;
    constexpr Word kOneAndAHalf = Word{1} << (kMantissaBits - 1);
    const Word headroom = (as_word(tallies[number].fine) >> kMantissaBits) - 1020;
    const Word top = (as_word(tallies[number].coarse) >> kMantissaBits) + headroom;
    const Word next_top = top + headroom > kMantissaBits ? top + headroom - kMantissaBits : 1;
    tallies[number] = {top < 2047 ? as_double(top << kMantissaBits | kOneAndAHalf) : __builtin_inf(),
                       as_double(next_top << kMantissaBits | kOneAndAHalf)};
  }
  const std::size_t stride = 2 * shape.values;
  std::memset(sums, 0, table.end() * stride * sizeof(double));
  next = numbers;
  for (const RowSpan& span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k, ++next) {
      const Tally tally = tallies[*next];
      for (std::size_t v = 0; v < shape.values; ++v) {
        const double value = as_double(span.data[k * shape.stride() + shape.words + v]);
        const double high = (value + tally.coarse) - tally.coarse;
        sums[*next * stride + v] += high;
        sums[*next * stride + shape.values + v] += ((value - high) + tally.fine) - tally.fine;
      }
    }
  }
  for (std::size_t at = stride; at < table.end() * stride; at += stride) {
    for (std::size_t v = 0; v < shape.values; ++v) sums[at + v] += sums[at + shape.values + v];
  }
  write_table(table, sums, worker, stride);
}

}  // namespace paulium::engine
