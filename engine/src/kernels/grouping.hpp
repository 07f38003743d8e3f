// What the kernels for layers share: the rows of each coset, and the steps that can act on them.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/sink.hpp"
#include "kernels/string_table.hpp"

namespace paulium::engine {

/// Calls `visit(rows, count)` with pointers to the rows of each coset of the bucket.
template <class Simd, unsigned K, class Visit>
void for_each_coset(const Stage& stage, Bucket bucket, Workspace& space, std::size_t stride,
                    Visit visit) {
  const Strings<K> strings(stage.words);
  const std::size_t rows = count_rows(bucket);
  StringTable<Simd, K> labels(strings, space.labels, 2);
  labels.reset(rows);
  Index* const coset_of = space.coset_of.reserve(rows);
  Index* const starts = space.starts.reserve(rows + 2);
  std::memset(starts, 0, (rows + 2) * sizeof(Index));
  Temporary<K> label(space.scratch.data());
  Index* next = coset_of;
  for (std::size_t s = 0; s < bucket.size(); ++s) {
    const RowSpan span = bucket[s];
    const Word* const ahead = bucket[s + 1 < bucket.size() ? s + 1 : s].data;
    for (std::size_t at = 0; at < span.rows * stride; at += stride) {
      __builtin_prefetch(ahead + at);
      strings.label(stage.partition, span.data + at, label);
      *next = labels.intern(label);
      ++starts[*next++ + 1];
    }
  }
  for (Index k = 1; k < labels.end(); ++k) starts[k + 1] += starts[k];
  const Word** const grouped = space.grouped.reserve(rows);
  next = coset_of;
  for (const RowSpan span : bucket) {
    for (std::size_t k = 0; k < span.rows; ++k) grouped[starts[*next++]++] = span.data + k * stride;
  }
  // Now `starts[k]` is the end of coset k.
  for (Index k = 1; k < labels.end(); ++k)
    visit(grouped + starts[k - 1], starts[k] - starts[k - 1]);
}

/// Lists the steps that can act on some rows of one coset, in order, and returns their number.
/// Every term of a coset anticommutes with the same rotations, so the first row speaks for all.
template <class Simd, unsigned K>
Index list_active(const Stage& stage, const Word* const* rows, Index count, Workspace& space,
                  Index* active) {
  const Strings<K> strings(stage.words);
  const std::size_t parts = (stage.steps.size() + 63) / 64;
  const auto rotations = [&](std::size_t part) {
    Word steps = 0;
    strings.for_each_hit(stage.syndromes, rows[0], [&](const Word* row) { steps ^= row[part]; });
    return steps;
  };
  Index listed = 0;
  if (stage.dependents.empty()) {
    for (std::size_t part = 0; part < parts; ++part) {
      for (Word steps = rotations(part); steps != 0; steps &= steps - 1) {
        active[listed++] = static_cast<Index>(64 * part + lowest_bit(steps));
      }
    }
    return listed;
  }

  Temporary<K> any(space.scratch.data());
  strings.clear(any);
  for (Index k = 0; k < count; ++k) {
    for (std::size_t w = 0; w < strings.words(); ++w) any[w] |= rows[k][w];
  }
  Word* const pending = space.syndrome.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    Word steps = stage.always[part] | (stage.syndromes.rows.empty() ? 0 : rotations(part));
    strings.for_each_hit(stage.readers, any, [&](const Word* row) { steps |= row[part]; });
    pending[part] = steps;
  }
  for (std::size_t part = 0; part < parts; ++part) {
    while (pending[part] != 0) {
      const std::size_t step = 64 * part + lowest_bit(pending[part]);
      active[listed++] = static_cast<Index>(step);
      pending[part] &= pending[part] - 1;
      for (std::size_t p = part; p < parts; ++p) pending[p] |= stage.dependents[step * parts + p];
    }
  }
  return listed;
}

template <unsigned K, unsigned C>
PAULIUM_INLINE void pass_on(Strings<K> strings, const Word* const* rows, Index count,
                            RowCursor& cursor) {
  for (Index k = 0; k < count; ++k) {
    for (std::size_t w = 0; w < strings.words() + C; ++w) cursor.next()[w] = rows[k][w];
    cursor.advance(1);
  }
}

}  // namespace paulium::engine
