// Kernels that treat each row by itself.
#pragma once

#include "kernels/string_table.hpp"

namespace paulium::engine {

template <class Simd, unsigned K>
void hash_labels(const Partition& partition, RowSpan rows, RowShape shape, Word* __restrict hashes,
                 Word* scratch) {
  const Strings<K> strings(shape.words);
  Temporary<K> label(scratch);
  for (std::size_t k = 0; k < rows.rows; ++k) {
    strings.label(partition, rows.data + k * shape.stride(), label);
    hashes[k] = strings.hash(label);
  }
}

/// A string is i^y X^x Z^z for y Y's. Its image is the product of the images of those X's and then
/// those Z's, on the qubits that the map changes.
template <class Simd, unsigned K>
void apply_clifford(const CliffordMap& map, Word* rows, std::size_t count, RowShape shape,
                    Word* scratch) {
  const Strings<K> strings(shape.words);
  const BitTable& images = map.images;
  Temporary<K> image(scratch);
  for (Word* row = rows; row != rows + count * shape.stride(); row += shape.stride()) {
    // Images stay on changed qubits, so the letters elsewhere can be in place from the start.
    for (std::size_t w = 0; w < strings.words(); ++w) image[w] = row[w] & ~images.mask[w];
    Word phase = strings.y_count(row);
    Word crossings = 0;
    // X comes before Z on each qubit, and the images of different qubits commute.
    strings.for_each_hit(images, row, [&](const Word* factor) {
      for (std::size_t w = 0; w < strings.words(); ++w) {
        crossings ^= image[w] >> 32 & factor[w];
        image[w] ^= factor[w];
      }
      phase += factor[strings.words()];
    });
    phase += 2 * parity(crossings) - strings.y_count(image);
    strings.copy(image, row);
    for (std::size_t v = strings.words(); v < shape.stride(); ++v) {
      row[v] = as_word(signed_value(as_double(row[v]), phase >> 1 & 1));
    }
  }
}

/// Writes the strings of a table whose coefficients are not zero. Those lie `stride` apart.
template <class Simd, unsigned K>
void write_table(const StringTable<Simd, K>& table, const double* values, Worker& worker,
                 std::size_t stride) {
  const RowShape shape = worker.shape();
  const Strings<K> strings(shape.words);
  RowOutlet outlet(worker);
  for (Index number = 1; number < table.end(); ++number) {
    Word* row = outlet.next();
    strings.copy(table[number], row);
    Word nonzero = 0;
    for (std::size_t v = 0; v < shape.values; ++v) {
      nonzero |= row[strings.words() + v] = as_word(values[number * stride + v]);
    }
    outlet.advance(static_cast<std::size_t>(nonzero != 0));
  }
  outlet.flush();
}

template <class Simd, unsigned K>
void merge(Bucket bucket, Worker& worker) {
  const RowShape shape = worker.shape();
  const std::size_t rows = count_rows(bucket);
  StringTable<Simd, K> table(Strings<K>(shape.words), worker.space.strings, 2);
  table.reset(rows);
  double* values = worker.space.values.reserve((rows + 1) * shape.values);
  std::memset(values, 0, (rows + 1) * shape.values * sizeof(double));
  for (const RowSpan& span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k) {
      const Word* row = span.data + k * shape.stride();
      double* sum = values + table.intern(row) * shape.values;
      for (std::size_t v = 0; v < shape.values; ++v) sum[v] += as_double(row[shape.words + v]);
    }
  }
  write_table(table, values, worker, shape.values);
}

}  // namespace paulium::engine
