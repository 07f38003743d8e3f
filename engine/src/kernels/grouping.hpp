// What the kernels for layers share: the rows of each coset, and the steps that can act on them.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/sink.hpp"
#include "kernels/string_table.hpp"

namespace paulium::engine {

/// Fills the workspace's `grouped` and `starts`, and returns the number of cosets.
template <class Simd, unsigned K>
[[gnu::noinline]] Index group_by_coset(const Stage& stage, Bucket bucket, Workspace& space,
                                       std::size_t stride) {
  const Strings<K> strings(stage.words);
  const std::size_t rows = count_rows(bucket);
  // The table grows with the labels, which are far fewer than the rows, to stay in cache.
  constexpr std::size_t kBatch = 128;
  StringTable<Simd, K> labels(strings, space.labels, 4);
  labels.reset(space.last_cosets < rows ? space.last_cosets : rows);
  Index* const coset_of = space.coset_of.reserve(rows);
  Word* const batch = space.rows.reserve(kBatch * strings.words());
  Index* next = coset_of;
  for (std::size_t s = 0; s < bucket.size(); ++s) {
    const Word* row = bucket[s].data;
    const Word* ahead = bucket[s + 1 < bucket.size() ? s + 1 : s].data;
    for (std::size_t left = bucket[s].rows; left > 0;) {
      const std::size_t count = left < kBatch ? left : kBatch;
      left -= count;
      for (std::size_t k = 0; k < count; ++k, row += stride, ahead += stride) {
        __builtin_prefetch(ahead);
        Temporary<K> label(space.scratch.data());
        strings.template label<Simd>(stage.partition, row, label);
        strings.copy(label, batch + k * strings.words());
      }
      labels.reserve(count);
      auto table = labels;
      for (std::size_t k = 0; k < count; ++k)
        *next++ = table.intern_known(batch + k * strings.words());
      labels = table;
    }
  }
  space.last_cosets = labels.end() + kBatch;
  const Index end = labels.end();
  Index* const ends = space.starts.reserve(end);
  Index* const places = space.indices.reserve(rows);
  std::memset(ends, 0, end * sizeof(Index));
  for (std::size_t k = 0; k < rows; ++k) places[k] = ends[coset_of[k]]++;
  for (Index k = 1; k < end; ++k) ends[k] += ends[k - 1];
  const Word** const grouped = space.grouped.reserve(rows);
  std::size_t k = 0;
  for (const RowSpan span : bucket) {
    for (std::size_t at = 0; at < span.rows * stride; at += stride, ++k) {
      grouped[ends[coset_of[k] - 1] + places[k]] = span.data + at;
    }
  }
  return end - 1;
}

/// Calls `visit(rows, count)` with pointers to the rows of each coset of the bucket.
template <class Simd, unsigned K, class Visit>
void for_each_coset(const Stage& stage, Bucket bucket, Workspace& space, std::size_t stride,
                    Visit visit) {
  const Index cosets = group_by_coset<Simd, K>(stage, bucket, space, stride);
  const Index* const starts = space.starts.data();
  for (Index k = 0; k < cosets; ++k)
    visit(space.grouped.data() + starts[k], starts[k + 1] - starts[k]);
}

/// The steps that can act on some rows of one coset, with a bit for each.
struct ActiveSteps {
  PAULIUM_INLINE Index count() const {
    Index steps = 0;
    for (std::size_t part = 0; part < parts; ++part) steps += count_bits(bits[part]);
    return steps;
  }

  /// In order. Returns their number.
  PAULIUM_INLINE Index list(Index* active) const {
    Index listed = 0;
    for (std::size_t part = 0; part < parts; ++part) {
      for (Word steps = bits[part]; steps != 0; steps &= steps - 1) {
        active[listed++] = static_cast<Index>(64 * part + lowest_bit(steps));
      }
    }
    return listed;
  }

  const Word* bits;
  std::size_t parts;
};

/// Every term of a coset anticommutes with the same rotations, so the first row speaks for all.
template <class Simd, unsigned K>
ActiveSteps find_active(const Stage& stage, const Word* const* rows, Index count,
                        Workspace& space) {
  const Strings<K> strings(stage.words);
  const std::size_t parts = (stage.steps.size() + 63) / 64;
  Word* const bits = space.syndrome.reserve(parts + Stage::kTabulatedParts);
  if (K > 0 && !stage.syndromes_by_bytes.empty()) {
    Word sum[Stage::kTabulatedParts]{};  // NOLINT(modernize-avoid-c-arrays)
    stage.syndromes_by_bytes.add_image<Simd, K, Stage::kTabulatedParts>(rows[0], sum);
    std::memcpy(bits, sum, sizeof sum);
  } else {
    for (std::size_t part = 0; part < parts; ++part) {
      Word steps = 0;
      if (!stage.syndromes.rows.empty())
        strings.for_each_hit(stage.syndromes, rows[0],
                             [&](const Word* row) { steps ^= row[part]; });
      bits[part] = steps;
    }
  }
  if (stage.dependents.empty()) return {bits, parts};

  Temporary<K> any(space.scratch.data());
  strings.clear(any);
  for (Index k = 0; k < count; ++k) {
    for (std::size_t w = 0; w < strings.words(); ++w) any[w] |= rows[k][w];
  }
  for (std::size_t part = 0; part < parts; ++part) {
    Word steps = stage.always[part] | bits[part];
    strings.for_each_hit(stage.readers, any, [&](const Word* row) { steps |= row[part]; });
    bits[part] = steps;
  }
  for (std::size_t part = 0; part < parts; ++part) {
    for (Word pending = bits[part]; pending != 0;) {
      const Word* const later = &stage.dependents[(64 * part + lowest_bit(pending)) * parts];
      pending = (pending & (pending - 1)) | later[part];
      for (std::size_t p = part; p < parts; ++p) bits[p] |= later[p];
    }
  }
  return {bits, parts};
}

template <class Simd, unsigned K>
PAULIUM_INLINE Index list_active(const Stage& stage, const Word* const* rows, Index count,
                                 Workspace& space, Index* active) {
  return find_active<Simd, K>(stage, rows, count, space).list(active);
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
