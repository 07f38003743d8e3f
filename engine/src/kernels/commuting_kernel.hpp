#pragma once

#include "kernels/coset.hpp"

namespace paulium::engine {

/// The coset loop for rotations that commute: group by coset, list the active steps, rotate, write
/// out. A coefficient has C doubles.
template <class Simd, unsigned K, unsigned C>
class CommutingKernel {
 public:
  CommutingKernel(const Stage& stage, Worker& worker)
      : stage_(stage),
        worker_(worker),
        space_(worker.space),
        strings_(stage.words),
        coset_(stage, worker),
        outlet_(worker),
        active_(space_.active.reserve(stage.steps.size())) {}

  void run(Bucket bucket) {
    const Index cosets = group_by_coset(bucket);
    const Index* const ends = space_.starts.data();
    for (Index k = 1; k <= cosets; ++k) {
      run_coset(space_.grouped.data() + ends[k - 1], ends[k] - ends[k - 1]);
    }
    outlet_.flush();
    worker_.dropped.add(coset_.dropped());
  }

 private:
  static constexpr Index kPollFrom = 1024;

  Word* scratch(std::size_t k) const { return space_.scratch.data() + k * strings_.words(); }
  std::size_t stride() const { return strings_.words() + C; }

  /// Sorts pointers to the rows by label. Afterwards `starts[k]` is the end of coset k.
  Index group_by_coset(Bucket bucket) {
    const std::size_t rows = count_rows(bucket);
    StringTable<Simd, K> labels(strings_, space_.labels, 2);
    labels.reset(rows);
    Index* const coset_of = space_.coset_of.reserve(rows);
    Index* const starts = space_.starts.reserve(rows + 2);
    std::memset(starts, 0, (rows + 2) * sizeof(Index));
    Temporary<K> label(scratch(0));
    Index* next = coset_of;
    for (std::size_t s = 0; s < bucket.size(); ++s) {
      const RowSpan span = bucket[s];
      const Word* const ahead = bucket[s + 1 < bucket.size() ? s + 1 : s].data;
      for (std::size_t at = 0; at < span.rows * stride(); at += stride()) {
        __builtin_prefetch(ahead + at);
        strings_.label(stage_.partition, span.data + at, label);
        *next = labels.intern(label);
        ++starts[*next++ + 1];
      }
    }
    for (Index k = 1; k < labels.end(); ++k) starts[k + 1] += starts[k];
    const Word** const grouped = space_.grouped.reserve(rows);
    next = coset_of;
    for (const RowSpan span : bucket) {
      for (std::size_t k = 0; k < span.rows; ++k) {
        grouped[starts[*next++]++] = span.data + k * stride();
      }
    }
    return labels.end() - 1;
  }

  /// Every term of a coset anticommutes with the same steps, so they are listed once.
  Index list_active(const Word* member) {
    const BitTable& syndromes = stage_.syndromes;
    Index count = 0;
    for (std::size_t part = 0; part < syndromes.row_words; ++part) {
      Word steps = 0;
      strings_.for_each_hit(syndromes, member, [&](const Word* row) { steps ^= row[part]; });
      for (; steps != 0; steps &= steps - 1) {
        active_[count++] = static_cast<Index>(64 * part + lowest_bit(steps));
      }
    }
    return count;
  }

  /// With independent generators, one path leads from each term to each result. So no result
  /// exceeds the 1-norm times the larger of |cos| and |sin| for each step.
  bool drop_if_doomed(const Word* const* rows, Index count, Index steps) {
    double gain = 1 + 1e-9;
    for (Index k = 0; k < steps; ++k) {
      const double cos = __builtin_fabs(stage_.steps[active_[k]].cos);
      const double sin = __builtin_fabs(stage_.steps[active_[k]].sin);
      gain *= cos > sin ? cos : sin;
    }
    if (gain * count >= 1) return false;
    Dropped all;
    for (Index k = 0; k < count; ++k) all.add(magnitude(rows[k], {strings_.words(), C}));
    if (gain * all.sum >= worker_.threshold) return false;
    worker_.dropped.add(all);
    return true;
  }

  /// Row k of the result is the stage's settled mask, less what the active steps from k on can
  /// still change.
  const Word* settle(Index steps) {
    Word* const masks = space_.settled.reserve((steps + 1) * strings_.words());
    strings_.copy(stage_.settled.data(), masks + steps * strings_.words());
    for (Index k = steps; k-- > 0;) {
      Word* const mask = masks + k * strings_.words();
      for (std::size_t w = 0; w < strings_.words(); ++w) {
        const Word later = mask[strings_.words() + w];
        const Word moved = misaligned(stage_.generator(active_[k])[w], later);
        mask[w] = later & ~(moved | moved << 32);
      }
    }
    return masks;
  }

  void run_coset(const Word** rows, Index count) {
    const Index steps = list_active(rows[0]);
    const Word* settled = stage_.settled.empty() ? nullptr : settle(steps);
    if (settled != nullptr) {
      Index kept = 0;
      for (Index k = 0; k < count; ++k) {
        if (!strings_.is_misaligned(rows[k], settled)) rows[kept++] = rows[k];
      }
      if ((count = kept) == 0) return;
    }
    if (steps == 0) return pass_on(rows, count);
    if (stage_.prune && drop_if_doomed(rows, count, steps)) return;

    coset_.choose_lanes(active_, steps, rows[0]);
    coset_.load(rows, count);
    for (Index k = 0; k < steps; ++k) {
      coset_.rotate(active_[k]);
      if (worker_.max_weight < SIZE_MAX) drop_heavy(stage_.generator(active_[k]));
      if (settled != nullptr) {
        const Word* before = std::exchange(settled, settled + strings_.words());
        if (strings_.difference(before, settled) != 0) {
          coset_.remove_if([&](const Word* string, double /*size*/) {
            return strings_.is_misaligned(string, settled);
          });
        }
      }
      if (coset_.tiles() < kPollFrom) continue;
      worker_.poll();
      worker_.make_room(coset_.bytes(), [&](auto test) {
        coset_.remove_if([&](const Word* /*string*/, double size) { return test(size); });
      });
    }
    coset_.write(outlet_);
  }

  /// A generator on one qubit swaps one letter for another, and so changes no weight.
  void drop_heavy(const Word* generator) {
    if (weight_of(generator, strings_.words()) == 1) return;
    coset_.remove_if([&](const Word* string, double size) {
      const bool heavy = weight_of(string, strings_.words()) > worker_.max_weight;
      if (heavy) worker_.dropped.add(size);
      return heavy;
    });
  }

  void pass_on(const Word* const* rows, Index count) {
    for (Index k = 0; k < count; ++k) {
      for (std::size_t w = 0; w < stride(); ++w) outlet_.next()[w] = rows[k][w];
      outlet_.advance(1);
    }
  }

  const Stage& stage_;
  Worker& worker_;
  Workspace& space_;
  Strings<K> strings_;
  Coset<Simd, K, C> coset_;
  RowOutlet outlet_;
  Index* active_;
};

}  // namespace paulium::engine
