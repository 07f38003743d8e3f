// Kernels that add up the rows which have the same string.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/sink.hpp"
#include "kernels/strings/string_table.hpp"

namespace paulium::engine {

/// Writes the strings of a table whose coefficients are not zero. Those lie `stride` apart.
template <class Simd, unsigned K>
void write_table(const StringTable<Simd, K>& table, const double* values, Sink& sink,
                 std::size_t stride) {
  const RowShape shape = sink.shape();
  RowCursor cursor(sink);
  const Strings<K> strings(shape.words);
  for (Index number = 1; number < table.end(); ++number) {
    Word* row = cursor.next();
    strings.copy(table[number], row);
    Word nonzero = 0;
    for (std::size_t v = 0; v < shape.values(); ++v) {
      nonzero |= row[strings.words() + v] = as_word(values[number * stride + v]);
    }
    cursor.advance(static_cast<std::size_t>(nonzero != 0));
  }
  cursor.flush();
}

template <class Simd, unsigned K>
void merge(Bucket bucket, Workspace& space, Sink& sink) {
  const RowShape shape = sink.shape();
  const std::size_t rows = count_rows(bucket);
  StringTable<Simd, K> table(Strings<K>(shape.words), space.merging.table, 2);
  table.reset(rows);
  double* values = space.merging.sums.reserve((rows + 1) * shape.values());
  std::memset(values, 0, (rows + 1) * shape.values() * sizeof(double));
  for (const RowSpan& span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k) {
      const Word* row = span.data + k * shape.stride();
      double* sum = values + table.intern(row) * shape.values();
      for (std::size_t v = 0; v < shape.values(); ++v) sum[v] += as_double(row[shape.words + v]);
    }
  }
  write_table(table, values, sink, shape.values());
}

/// Adds the coefficients of equal strings so that their order does not matter, and so that
/// contributions that are equal and opposite cancel exactly.
///
/// Each is split into two parts on grids that the string's largest contribution fixes. Sums on
/// those grids do not round, and with a hundred contributions the second reaches below 2^-80 of the
/// largest.
template <class Simd, unsigned K>
void merge_unordered(Bucket bucket, Workspace& space, Sink& sink) {
  struct Grids {
    /// First the largest size and the count, then the two numbers that round to the grids.
    double coarse;
    double fine;
  };
  const RowShape shape = sink.shape();
  const std::size_t rows = count_rows(bucket);
  StringTable<Simd, K> table(Strings<K>(shape.words), space.merging.table, 2);
  table.reset(rows);
  Index* const numbers = space.merging.numbers.reserve(rows);
  double* const sums = space.merging.sums.reserve((rows + 1) * (2 * shape.values() + 2));
  auto* const grids = reinterpret_cast<Grids*>(sums + (rows + 1) * 2 * shape.values());
  std::memset(grids, 0, (rows + 1) * sizeof(Grids));
  Index* next = numbers;
  for (const RowSpan& span : bucket) {
    // Blocks lie anywhere in memory, so the processor cannot foresee the next.
    const Word* const ahead = (&span == &bucket.back() ? span : (&span)[1]).data;
    for (std::size_t k = 0; k < span.rows; ++k) {
      __builtin_prefetch(ahead + k * shape.stride());
      const Word* row = span.data + k * shape.stride();
      Grids& grid = grids[*next++ = table.intern(row)];
      const double re = __builtin_fabs(as_double(row[shape.words]));
      const double im = __builtin_fabs(as_double(row[shape.stride() - 1]));
      const double size = re > im ? re : im;
      grid.coarse = size > grid.coarse ? size : grid.coarse;
      grid.fine += 1;
    }
  }
  for (Index number = 1; number < table.end(); ++number) {
    constexpr Word kMantissaBits = 52;
    constexpr Word kOneAndAHalf = Word{1} << (kMantissaBits - 1);
    const Word headroom = (as_word(grids[number].fine) >> kMantissaBits) - 1020;
    const Word top = (as_word(grids[number].coarse) >> kMantissaBits) + headroom;
    const Word next_top = top + headroom > kMantissaBits ? top + headroom - kMantissaBits : 1;
    grids[number] = {top < 2047 ? as_double(top << kMantissaBits | kOneAndAHalf) : __builtin_inf(),
                     as_double(next_top << kMantissaBits | kOneAndAHalf)};
  }
  const std::size_t stride = 2 * shape.values();
  std::memset(sums, 0, table.end() * stride * sizeof(double));
  next = numbers;
  for (const RowSpan& span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k, ++next) {
      const Grids grid = grids[*next];
      for (std::size_t v = 0; v < shape.values(); ++v) {
        const double value = as_double(span.data[k * shape.stride() + shape.words + v]);
        const double high = (value + grid.coarse) - grid.coarse;
        sums[*next * stride + v] += high;
        sums[*next * stride + shape.values() + v] += ((value - high) + grid.fine) - grid.fine;
      }
    }
  }
  for (std::size_t at = stride; at < table.end() * stride; at += stride) {
    for (std::size_t v = 0; v < shape.values(); ++v) sums[at + v] += sums[at + shape.values() + v];
  }
  write_table(table, sums, sink, stride);
}

}  // namespace paulium::engine
