#pragma once

#include <span>

#include "kernels/kernels.hpp"
#include "kernels/strings/string_table.hpp"

namespace paulium::engine {

/// The steps that can act on some rows of one coset, with a bit for each.
struct ActiveSteps {
  PAULIUM_INLINE Index count() const {
    Index steps = 0;
    for (std::size_t part = 0; part < parts; ++part) steps += count_bits(bits[part]);
    return steps;
  }

  /// In order.
  PAULIUM_INLINE std::span<const Index> list() const {
    Index* next = room;
    for (std::size_t part = 0; part < parts; ++part) {
      for (Word steps = bits[part]; steps != 0; steps &= steps - 1)
        *next++ = static_cast<Index>(64 * part + lowest_bit(steps));
    }
    return {room, static_cast<std::size_t>(next - room)};
  }

  Word* bits;
  std::size_t parts;
  Index* room;
};

/// What the kernels for layers share: the rows of each coset, and the steps that can act on them.
template <class Simd, unsigned K>
class Cosets {
 public:
  Cosets(const Stage& stage, CosetSpace& space)
      : stage_(stage),
        space_(space),
        strings_(stage.words),
        scratch_(space.scratch, strings_, 1),
        active_{space.steps.reserve(stage.steps.size() / 64 + Stage::kTabulatedParts),
                (stage.steps.size() + 63) / 64, space.active.reserve(stage.steps.size())} {}

  /// Calls `visit(rows, count)` with pointers to the rows of each coset of the bucket.
  template <class Visit>
  PAULIUM_INLINE void for_each(const Partition& partition, Bucket bucket, std::size_t stride,
                               Visit visit) {
    const Index cosets = group(partition, bucket, stride);
    const Index* const starts = space_.starts.data();
    for (Index k = 0; k < cosets; ++k)
      visit(space_.rows.data() + starts[k], starts[k + 1] - starts[k]);
  }

  /// Every term of a coset anticommutes with the same rotations, so the first row speaks for all.
  PAULIUM_INLINE ActiveSteps find_active(const Word* const* rows, Index count) {
    Word* const bits = active_.bits;
    if (K > 0 && !stage_.syndromes_by_bytes.empty()) {
      stage_.syndromes_by_bytes.add_image<Simd, K, Stage::kTabulatedParts, true>(rows[0], bits);
    } else {
      for (std::size_t part = 0; part < active_.parts; ++part) {
        Word steps = 0;
        if (!stage_.syndromes.rows.empty())
          strings_.for_each_hit(stage_.syndromes, rows[0],
                                [&](const Word* row) { steps ^= row[part]; });
        bits[part] = steps;
      }
    }
    if (!stage_.dependents.empty()) add_readers(rows, count);
    return active_;
  }

 private:
  /// Adds the other steps: those that read a bit which a row has, or which an active step flips.
  void add_readers(const Word* const* rows, Index count) {
    const auto [bits, parts, room] = active_;
    Temporary<K> any = scratch_[0];
    strings_.clear(any);
    for (Index k = 0; k < count; ++k) {
      for (std::size_t w = 0; w < strings_.words(); ++w) any[w] |= rows[k][w];
    }
    for (std::size_t part = 0; part < parts; ++part) {
      Word steps = stage_.always[part] | bits[part];
      strings_.for_each_hit(stage_.readers, any, [&](const Word* row) { steps |= row[part]; });
      bits[part] = steps;
    }
    for (std::size_t part = 0; part < parts; ++part) {
      for (Word pending = bits[part]; pending != 0;) {
        const Word* const later = &stage_.dependents[(64 * part + lowest_bit(pending)) * parts];
        pending = (pending & (pending - 1)) | later[part];
        for (std::size_t p = part; p < parts; ++p) bits[p] |= later[p];
      }
    }
  }

  /// Fills the space's `rows` and `starts`, and returns the number of cosets.
  [[gnu::noinline]] Index group(const Partition& partition, Bucket bucket, std::size_t stride) {
    const Strings<K> strings = strings_;
    const std::size_t rows = count_rows(bucket);
    // The table grows with the labels, which are far fewer than the rows, to stay in cache.
    constexpr std::size_t kBatch = 128;
    StringTable<Simd, K> labels(strings, space_.labels, 4);
    labels.reset(space_.last_count < rows ? space_.last_count : rows);
    Index* const coset_of = space_.coset_of.reserve(rows);
    Word* const batch = space_.batch.reserve(kBatch * strings.words());
    Index* next = coset_of;
    for (std::size_t s = 0; s < bucket.size(); ++s) {
      const Word* row = bucket[s].data;
      const Word* ahead = bucket[s + 1 < bucket.size() ? s + 1 : s].data;
      for (std::size_t left = bucket[s].rows; left > 0;) {
        const std::size_t count = left < kBatch ? left : kBatch;
        left -= count;
        for (std::size_t k = 0; k < count; ++k, row += stride, ahead += stride) {
          __builtin_prefetch(ahead);
          Temporary<K> label = scratch_[0];
          strings.template label<Simd>(partition, row, label);
          strings.copy(label, batch + k * strings.words());
        }
        labels.reserve(count);
        auto table = labels;
        for (std::size_t k = 0; k < count; ++k)
          *next++ = table.intern_known(batch + k * strings.words());
        labels = table;
      }
    }
    space_.last_count = labels.end() + kBatch;
    const Index end = labels.end();
    Index* const ends = space_.starts.reserve(end);
    Index* const places = space_.places.reserve(rows);
    std::memset(ends, 0, end * sizeof(Index));
    for (std::size_t k = 0; k < rows; ++k) places[k] = ends[coset_of[k]]++;
    for (Index k = 1; k < end; ++k) ends[k] += ends[k - 1];
    const Word** const grouped = space_.rows.reserve(rows);
    std::size_t k = 0;
    for (const RowSpan span : bucket) {
      for (std::size_t at = 0; at < span.rows * stride; at += stride, ++k) {
        grouped[ends[coset_of[k] - 1] + places[k]] = span.data + at;
      }
    }
    return end - 1;
  }

  const Stage& stage_;
  CosetSpace& space_;
  Strings<K> strings_;
  Scratch<K> scratch_;
  ActiveSteps active_;
};

}  // namespace paulium::engine
