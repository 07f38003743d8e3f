#pragma once

#include "kernels/stages/frozen_masks.hpp"
#include "kernels/stages/hashed_strings.hpp"
#include "kernels/stages/keyed_strings.hpp"
#include "kernels/stages/term_list.hpp"
#include "kernels/strings/cosets.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// The coset loop, for steps that mix strings in pairs: group by coset, list the active steps, load
/// the terms, apply each step, write out. In a mixed stage most cosets are tiny, and differ within
/// in which steps act, so the whole bucket is loaded at once.
template <class Simd, unsigned K, Numbers N>
class PairKernel {
  static constexpr unsigned C = doubles_in(N);
  static constexpr Index kStepsPerTidy = 8;
  using Rows = std::span<const Word* const>;
  using Steps = std::span<const Index>;

 public:
  PairKernel(const StageTask& task, Workspace& space, Sink& sink)
      : task_(task),
        stage_(task.stage),
        sink_(sink),
        space_(space),
        strings_(task.stage.words),
        keyed_(task, space.pairs.keyed, sink),
        hashed_(task, space.pairs.hashed, sink),
        cursor_(sink) {}

  void run(Bucket bucket) {
    if (stage_.kind == Plan::Kind::mixed) {
      load_spans(bucket);
      run_mixed(0, 0);
    } else {
      Cosets<Simd, K> cosets(stage_, space_.cosets);
      cosets.for_each(stage_.partition, bucket, stride(), [&](const Word** rows, Index count) {
        run_coset(rows, count, cosets.find_active(rows, count));
      });
    }
    cursor_.flush();
  }

 private:
  std::size_t stride() const { return strings_.words() + C; }

  void run_coset(const Word** rows, Index count, ActiveSteps found) {
    // The number of steps is often enough to tell, and saves listing them.
    const bool drops_doomed = !task_.most_gain.empty();
    if (drops_doomed && task_.frozen.empty() &&
        drop_if_doomed(rows, count, task_.most_gain[found.count()]))
      return;
    const std::span active = found.list();
    const Word* const frozen = frozen_masks(task_, strings_, active, space_.pairs.frozen);
    if (frozen != nullptr) {
      Index kept = 0;
      for (Index k = 0; k < count; ++k) {
        if (!strings_.is_misaligned(rows[k], frozen)) rows[kept++] = rows[k];
      }
      if ((count = kept) == 0) return;
    }
    if (active.empty()) {
      for (Index k = 0; k < count; ++k) cursor_.copy(rows[k], stride());
      return;
    }
    if (drops_doomed && drop_if_doomed(rows, count, gain_of(active))) return;
    if (!has_tangent(N) && count == 1 && may_shrink_alone_ && shrink_alone(rows[0], active)) return;
    if (!run_keyed({rows, count}, active, frozen, cursor_))
      run_in_parts({rows, count}, active, frozen);
  }

  /// Returns false, and does nothing, if the keys would be too long.
  PAULIUM_INLINE bool run_keyed(Rows rows, Steps steps, const Word* frozen, RowCursor& to) {
    if (keyed_.finder.choose_key(steps, rows) >= space_.key_bits)
      return !speed_switches.key_bits.note();
    run_steps(keyed_, rows, steps, frozen, to);
    return true;
  }

  /// A few of the steps split a coset into parts, each with short keys. So the steps go in turns,
  /// and the terms are grouped anew for each. Hashing such cosets instead would add a fifth to the
  /// time of the Ising benchmark at ten million terms.
  [[gnu::noinline]] void run_in_parts(Rows rows, Steps steps, const Word* frozen) {
    RowList* input = space_.pairs.between;
    RowList* output = input + 1;
    input->start(sink_.shape(), sink_);
    RowCursor copies(*input);
    for (const Word* row : rows) copies.copy(row, stride());
    copies.flush();
    Cosets<Simd, K> parts(stage_, space_.pairs.parts);
    Partition& of_turn = space_.pairs.of_turn;
    while (!steps.empty()) {
      const Steps turn = steps.first(next_turn(steps, of_turn.resize(strings_.words())));
      steps = steps.subspan(turn.size());
      output->start(sink_.shape(), sink_);
      RowCursor cursor(*output);
      RowCursor& to = steps.empty() ? cursor_ : cursor;
      const RowSpan all = input->span();
      std::size_t paused_at = 0;
      const auto run_part = [&](const Word** part, Index count) {
        if (!run_keyed({part, count}, turn, frozen, to))
          run_steps(hashed_, {part, count}, turn, frozen, to);
        if (!speed_switches.large_term_list.reached_by(output->count - paused_at)) return;
        pause_between_steps<N>(RowArray<Simd, K, N>{strings_, output->array.data(), output->count},
                               sink_, (all.rows + output->count) * stride() * sizeof(Word) / 2);
        paused_at = output->count;
      };
      parts.for_each(of_turn, {&all, 1}, stride(), run_part);
      cursor.flush();
      std::swap(input, output);
      if (frozen != nullptr) frozen += turn.size() * strings_.words();
    }
  }

  /// Returns how many of the steps make a turn, and sets the bits in which the strings of one part
  /// may differ: all but the pivots that none of those steps flips. Turns are about even. If they
  /// would be too short to pay for grouping, all steps make one.
  std::size_t next_turn(Steps steps, Word* differing) const {
    constexpr std::size_t kLeastSteps = 4;
    std::size_t flipped = 0;
    const auto take = [&](std::size_t too_many_bits) {
      for (std::size_t w = 0; w < strings_.words(); ++w) differing[w] = ~stage_.partition.pivots[w];
      flipped = 0;
      for (std::size_t k = 0; k < steps.size(); ++k) {
        const Word* const generator = stage_.generator(steps[k]);
        for (std::size_t w = 0; w < strings_.words(); ++w)
          flipped += count_bits(generator[w] & ~differing[w]);
        if (flipped >= too_many_bits) return k;
        for (std::size_t w = 0; w < strings_.words(); ++w) differing[w] |= generator[w];
      }
      return steps.size();
    };
    take(SIZE_MAX);
    const std::size_t too_long = space_.key_bits;
    const std::size_t even = flipped / (flipped / too_long + 1) + 2;
    const std::size_t count = take(even < too_long ? even : too_long);
    return count >= kLeastSteps ? count : take(SIZE_MAX);
  }

  template <class List>
  PAULIUM_INLINE void run_steps(List& terms, Rows rows, Steps steps, const Word* frozen,
                                RowCursor& to) {
    // A single term can take a millisecond, and still never make a list that is large.
    constexpr unsigned kListsPerPoll = 128;
    if (++lists_ % kListsPerPoll == 0) [[unlikely]]
      sink_.poll();
    terms.load(rows.size(), [&](auto add) {
      for (const Word* row : rows) add(row);
    });
    for (std::size_t k = 0; k < steps.size() && terms.size() > 0; ++k) {
      run_step(terms, steps[k], k, steps.size());
      if (frozen == nullptr) continue;
      const Word* const mask = frozen + (k + 1) * strings_.words();
      if (strings_.difference(mask - strings_.words(), mask) == 0) continue;
      terms.retain([&](const Word* string, double* /*value*/) {
        return !strings_.is_misaligned(string, mask);
      });
    }
    terms.write(to);
  }

  /// It is number `k` of the `count` that the terms meet.
  template <class List>
  PAULIUM_INLINE void run_step(List& terms, Index index, std::size_t k, std::size_t count) {
    terms.apply(index);
    if (k % kStepsPerTidy == 0 && k > 0 && k + kStepsPerTidy < count) terms.tidy();
    const Step& step = stage_.steps[index];
    if (sink_.rule.has_judge() && step.is_judged_by(sink_.rule))
      judge_terms<N>(terms, sink_, strings_.words(), task_.earlier_gates + step.gates);
    if (speed_switches.large_term_list.reached_by(terms.size()))
      pause_between_steps<N>(terms, sink_, terms.bytes());
  }

  void load_spans(Bucket bucket) {
    hashed_.load(count_rows(bucket), [&](auto add) {
      for (const RowSpan& span : bucket) {
        for (std::size_t k = 0; k < span.rows; ++k) add(span.data + k * stride());
      }
    });
  }

  /// Runs the steps from `first` on. The cosets of a list that grows too large take turns. Those
  /// that wait are in the space's `waiting`, of which `used` words are taken.
  void run_mixed(Index first, std::size_t used) {
    for (Index index = first; index < stage_.steps.size(); ++index) {
      if (index > first && hashed_.size() >= space_.most_in_list) {
        if (const std::size_t rows = set_half_aside(index, used); rows > 0) {
          run_mixed(index, used + rows * stride());
          const RowSpan waiting{space_.pairs.waiting.data() + used, rows};
          load_spans({&waiting, 1});
        }
      }
      run_step(hashed_, index, index, stage_.steps.size());
    }
    hashed_.write(cursor_);
  }

  /// Returns the number of rows. The coset of the first string stays.
  [[gnu::cold, gnu::noinline]] std::size_t set_half_aside(Word salt, std::size_t used) {
    speed_switches.list_terms.note();
    Temporary<K> label = Scratch<K>(space_.pairs.scratch, strings_, 1)[0];
    const auto half_of = [&](const Word* string) {
      strings_.template label<Simd>(stage_.partition, string, label);
      return strings_.hash(label) * (2 * salt + 1) >> 31 & 1;
    };
    const Word staying = half_of(hashed_.finder[1]);
    std::size_t rows = 0;
    hashed_.retain([&](const Word* string, const double* value) {
      if (half_of(string) == staying) return true;
      const std::size_t at = used + rows++ * stride();
      Word* const row = space_.pairs.waiting.reserve(at + stride(), at) + at;
      strings_.copy(string, row);
      write_numbers<N>(value, row + strings_.words());
      return false;
    });
    return rows;
  }

  /// With independent generators, one path leads from each term to each result. So no result
  /// exceeds the 1-norm times the larger of |cos| and |sin| for each step.
  double gain_of(Steps active) const {
    double gain = task_.most_gain[0];
    for (const Index index : active) gain *= stage_.steps[index].larger_factor();
    return gain;
  }

  PAULIUM_INLINE bool drop_if_doomed(const Word* const* rows, Index count, double gain) {
    if (gain * count >= 1) return false;
    Cut<N> cut(sink_.rule);
    for (Index k = 0; k < count; ++k) {
      double value[C];
      read_numbers<N>(rows[k] + strings_.words(), value);
      cut.count(size_of<N>(value));
    }
    if (!cut.drops(gain * cut.counted())) return false;
    cut.add_to(sink_.tally);
    return true;
  }

  /// A term that is alone in its coset, and too small to have a child, needs no list. That
  /// saves 6% of the Ising benchmark's time. Returns whether this one was such.
  PAULIUM_INLINE bool shrink_alone(const Word* row, Steps active) {
    double value[C];
    read_numbers<N>(row + strings_.words(), value);
    Cut<N> cut(sink_.rule);
    unsigned lives = 1;
    for (const Index index : active) {
      const Step& step = stage_.steps[index];
      double child[C];
      TermArithmetic<N>::branch(value, step.cos, step.sin, 0, child);
      if (cut.keeps(size_of<N>(child))) return false;
      cut.count(size_of<N>(child));
      for (double& part : value) part *= step.cos;
      lives = cut(value);
    }
    cut.add_to(sink_.tally);
    strings_.copy(row, cursor_.next());
    write_numbers<N>(value, cursor_.next() + strings_.words());
    cursor_.advance(lives);
    return true;
  }

  const StageTask& task_;
  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  Strings<K> strings_;
  TermList<Simd, K, N, KeyedStrings> keyed_;
  TermList<Simd, K, N, HashedStrings> hashed_;
  RowCursor cursor_;
  unsigned lists_ = 0;
  bool may_shrink_alone_ =
      stage_.kind == Plan::Kind::commuting && stage_.noises.empty() && !sink_.rule.judges_sizes();
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
