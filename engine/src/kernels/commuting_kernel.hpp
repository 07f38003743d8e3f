#pragma once

#include "kernels/coset.hpp"
#include "kernels/keyed_coset.hpp"
#include "kernels/mixed_kernel.hpp"

namespace paulium::engine {

/// The coset loop for rotations that commute: group by coset, list the active steps, rotate, write
/// out.
template <class Simd, unsigned K, Numbers N>
class CommutingKernel {
  static constexpr unsigned C = doubles_in(N);

 public:
  CommutingKernel(const Stage& stage, Workspace& space, Sink& sink)
      : stage_(stage),
        sink_(sink),
        space_(space),
        strings_(stage.words),
        coset_(stage, space, sink),
        keyed_(stage, space, sink),
        sweeper_(stage, space, sink),
        cursor_(sweeper_.cursor()),
        active_(space_.active.reserve(stage.steps.size())) {}

  void run(Bucket bucket) {
    // The keys' slots must not take longer to clear than the steps take, or much of a budget.
    const std::size_t for_time = (count_rows(bucket) | 8) << 11;
    const std::size_t for_memory = space_.budget / 16 / sizeof(TermNumber);
    affordable_key_bits_ = 63 - __builtin_clzll(for_time < for_memory ? for_time : for_memory);
    for_each_coset<Simd, K>(stage_, bucket, space_, strings_.words() + C,
                            [&](const Word** rows, Index count) { run_coset(rows, count); });
    cursor_.flush();
  }

 private:
  /// With independent generators, one path leads from each term to each result. So no result
  /// exceeds the 1-norm times the larger of |cos| and |sin| for each step.
  double gain_of(Index steps) const {
    double gain = Stage::kGainMargin;
    for (Index k = 0; k < steps; ++k) gain *= stage_.steps[active_[k]].larger_factor();
    return gain;
  }

  PAULIUM_INLINE bool drop_if_doomed(const Word* const* rows, Index count, double gain) {
    if (gain * count >= 1) return false;
    Cut<N> cut(sink_.rule);
    for (Index k = 0; k < count; ++k) {
      double value[C];  // NOLINT(modernize-avoid-c-arrays)
      read_numbers<N>(rows[k] + strings_.words(), value);
      cut.count(size_of<N>(value));
    }
    if (!cut.drops(gain * cut.counted())) return false;
    cut.add_to(sink_.tally);
    return true;
  }

  /// Row k of the result is the stage's frozen mask, less what the active steps from k on can
  /// still change.
  const Word* frozen_masks(Index steps) {
    Word* const masks = space_.frozen.reserve((steps + 1) * strings_.words());
    strings_.copy(stage_.frozen.data(), masks + steps * strings_.words());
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

  /// A term that is alone in its coset, and too small to make another, needs no tiles.
  bool shrink_single(const Word* row, Index steps) {
    double value = as_double(row[strings_.words()]);
    Cut<N> cut(sink_.rule);
    for (Index k = 0; k < steps; ++k) {
      const Step& step = stage_.steps[active_[k]];
      const double child = __builtin_fabs(step.sin * value);
      if (cut.keeps(child)) return false;
      cut.count(child);
      value *= step.cos;
      cut(&value);
    }
    return write_single(row, value, cut);
  }

  /// The same under floors that read sizes.
  [[gnu::noinline]] bool shrink_single_to_floors(const Word* row, Index steps) {
    const StringTests& tests = sink_.rule.tests();
    const double floor = tests.floor_of(row, strings_.words());
    const Word hash = tests.samples ? tests.sampler.hash(row, strings_.words()) : 0;
    Temporary<K> string(space_.scratch.data());
    double value = as_double(row[strings_.words()]);
    Cut<N> cut(sink_.rule);
    for (Index k = 0; k < steps && value != 0; ++k) {
      const Step& step = stage_.steps[active_[k]];
      const Word gates = stage_.earlier_gates + step.gates;
      double child = step.sin * value;
      if (!tests.samples && __builtin_fabs(child) < floor * tests.least_share(step.weight_change)) {
        cut.count(__builtin_fabs(child));
      } else {
        strings_.combine(row, stage_.generator(active_[k]), string);
        if (cut(&child) != 0 && cut.judge(string, strings_.words(), &child, gates)) return false;
      }
      value *= step.cos;
      cut(&value);
      const auto hashes = [&] { return WordLanes<ScalarLanes>::Words{hash}; };
      if (tests.samples) {
        cut.sample(&value, floor, hashes, tests.sampler.key(gates));
      } else {
        cut(&value, floor);
      }
    }
    return write_single(row, value, cut);
  }

  PAULIUM_INLINE bool write_single(const Word* row, double value, const Cut<N>& cut) {
    cut.add_to(sink_.tally);
    strings_.copy(row, cursor_.next());
    cursor_.next()[strings_.words()] = as_word(value);
    cursor_.advance(static_cast<std::size_t>(value != 0));
    return true;
  }

  /// Tiles that hold about one term each, and will not fill, are slower than a sweep of the terms.
  /// Both give the same bits.
  bool stays_sparse(Index count, Index steps) const {
    constexpr double kSmallSine = 0.1;
    if (steps < size_switches.sparse_steps.size || count < size_switches.sparse_terms.size ||
        count > 2 * coset_.size())
      return false;
    double sines = 0;
    for (Index k = 0; k < steps; ++k) sines += __builtin_fabs(stage_.steps[active_[k]].sin);
    return sines < kSmallSine * steps && size_switches.sparse_steps.note() &&
           size_switches.sparse_terms.note();
  }

  void run_coset(const Word** rows, Index count) {
    const ActiveSteps active = find_active<Simd, K>(stage_, rows, count, space_);
    // The number of steps is often enough to tell, and saves listing them.
    if (stage_.drops_doomed_cosets && stage_.frozen.empty() &&
        drop_if_doomed(rows, count, stage_.most_gain[active.count()]))
      return;
    const Index steps = active.list(active_);
    const Word* frozen = stage_.frozen.empty() ? nullptr : frozen_masks(steps);
    if (frozen != nullptr) {
      Index kept = 0;
      for (Index k = 0; k < count; ++k) {
        if (!strings_.is_misaligned(rows[k], frozen)) rows[kept++] = rows[k];
      }
      if ((count = kept) == 0) return;
    }
    if (steps == 0) return pass_on<K, C>(strings_, rows, count, cursor_);
    if (stage_.drops_doomed_cosets && drop_if_doomed(rows, count, gain_of(steps))) return;

    if constexpr (N == Numbers::real) {
      if (count == 1 && stage_.noises.empty() &&
          (!sink_.rule.judges_sizes()
               ? shrink_single(rows[0], steps)
               : !sink_.rule.has_judge() && shrink_single_to_floors(rows[0], steps)))
        return;
      if (takes_keys_ && !size_switches.keyed_terms.reached_by(count)) {
        const unsigned bits = keyed_.choose_key(active_, steps, rows, count);
        if (!size_switches.key_bits.reached_by(bits) && bits <= affordable_key_bits_)
          return run_keyed(rows, count, steps, frozen);
      }
    }
    run_tiles(rows, count, 0, steps, frozen);
  }

  PAULIUM_INLINE void run_keyed(const Word* const* rows, Index count, Index steps,
                                const Word* frozen) {
    constexpr Index kStepsPerTidy = 8;
    keyed_.load(rows, count);
    for (Index k = 0; k < steps; ++k) {
      if (size_switches.keyed_terms.reached_by(keyed_.size()))
        return move_to_tiles(k, steps, frozen);
      keyed_.rotate(active_[k]);
      if (k % kStepsPerTidy == 0 && k > 0 && k + kStepsPerTidy < steps) keyed_.tidy();
      if (!end_step(keyed_, k, frozen, size_switches.large_term_table)) return;
    }
    keyed_.write(cursor_);
  }

  [[gnu::noinline]] void move_to_tiles(Index first, Index steps, const Word* frozen) {
    const std::size_t stride = strings_.words() + 1;
    Word* const terms = space_.rows.reserve(keyed_.size() * stride);
    const Index count = keyed_.write(terms);
    const Word** const rows = space_.keyed.rows.reserve(count);
    for (Index k = 0; k < count; ++k) rows[k] = terms + k * stride;
    if (count > 0) run_tiles(rows, count, first, steps, frozen);
  }

  /// From the active step `first` on.
  [[gnu::noinline]] void run_tiles(const Word* const* rows, Index count, Index first, Index steps,
                                   const Word* frozen) {
    coset_.choose_lanes(active_ + first, steps - first, rows, count);
    coset_.load(rows, count);
    if constexpr (N == Numbers::real) {
      if (first == 0 && stays_sparse(count, steps))
        return sweeper_.run_coset(rows, count, active_, steps);
    }
    for (Index k = first; k < steps; ++k) {
      if (stage_.steps[active_[k]].kind == Operation::Kind::noise) {
        coset_.apply_noise(active_[k]);
      } else {
        coset_.rotate(active_[k]);
      }
      if (!end_step(coset_, k, frozen, size_switches.large_tile_table)) return;
    }
    coset_.write(cursor_);
  }

  /// What follows the active step k. Returns whether any terms are left.
  template <class Terms>
  PAULIUM_INLINE bool end_step(Terms& terms, Index k, const Word* frozen, SizeSwitch& large) {
    const auto retain = [&](auto keep) { terms.retain(keep); };
    const Step& step = stage_.steps[active_[k]];
    if (sink_.rule.has_judge() && step.is_judged_by(sink_.rule))
      judge_terms<N>(sink_, strings_.words(), stage_.earlier_gates + step.gates, retain);
    if (frozen != nullptr) {
      const Word* const mask = frozen + (k + 1) * strings_.words();
      if (strings_.difference(mask - strings_.words(), mask) != 0) {
        terms.retain([&](const Word* string, double* /*value*/) {
          return !strings_.is_misaligned(string, mask);
        });
      }
    }
    if (large.reached_by(terms.size())) pause_between_steps<N>(sink_, terms.bytes(), retain);
    return terms.size() > 0;
  }

  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  Strings<K> strings_;
  Coset<Simd, K, N> coset_;
  KeyedCoset<Simd, K> keyed_;
  MixedKernel<Simd, K, N> sweeper_;
  RowCursor& cursor_;
  Index* active_;
  unsigned affordable_key_bits_ = 0;
  /// Noise and floors work on tiles.
  bool takes_keys_ =
      stage_.noises.empty() &&
      (sink_.rule.has_judge() || !(sink_.rule.judges_sizes() || sink_.rule.sees_strings()));
};

}  // namespace paulium::engine
