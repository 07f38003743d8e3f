#pragma once

#include "kernels/coset.hpp"
#include "kernels/mixed_kernel.hpp"

namespace paulium::engine {

/// The coset loop for rotations that commute: group by coset, list the active steps, rotate, write
/// out.
template <class Simd, unsigned K, Numbers N>
class CommutingKernel {
  static constexpr unsigned C = doubles_in(N);

 public:
  CommutingKernel(const Stage& stage, Worker& worker)
      : stage_(stage),
        worker_(worker),
        space_(worker.space),
        strings_(stage.words),
        coset_(stage, worker),
        sweeper_(stage, worker),
        outlet_(sweeper_.outlet()),
        active_(space_.active.reserve(stage.steps.size())) {}

  void run(Bucket bucket) {
    for_each_coset<Simd, K>(stage_, bucket, worker_, strings_.words() + C,
                            [&](const Word** rows, Index count) { run_coset(rows, count); });
    sweeper_.finish();
    worker_.dropped.add(coset_.dropped());
  }

 private:
  static constexpr Index kPollFrom = 1024;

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
    Tally all = worker_.new_tally();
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

  /// A term that is alone in its coset, and too small to make another, needs no tiles.
  bool shrink_single(const Word* row, Index steps) {
    double value = as_double(row[strings_.words()]);
    Tally dropped = worker_.new_tally();
    for (Index k = 0; k < steps; ++k) {
      const Step& step = stage_.steps[active_[k]];
      const double child = __builtin_fabs(step.sin * value);
      if (child >= worker_.threshold) return false;
      dropped.add(child);
      value *= step.cos;
      TermArithmetic<N>::keep(&value, worker_.threshold, dropped);
    }
    worker_.dropped.add(dropped);
    strings_.copy(row, outlet_.next());
    outlet_.next()[strings_.words()] = as_word(value);
    outlet_.advance(static_cast<std::size_t>(value != 0));
    return true;
  }

  /// Tiles that hold about one term each, and will not fill, are slower than a sweep of the terms.
  /// Both give the same bits.
  bool stays_sparse(Index count, Index steps) const {
    constexpr Index kLeastSteps = 12;
    constexpr Index kLeastTerms = 16;
    constexpr double kSmallSine = 0.1;
    if (steps < kLeastSteps || count < kLeastTerms || count > 2 * coset_.tiles()) return false;
    double sines = 0;
    for (Index k = 0; k < steps; ++k) sines += __builtin_fabs(stage_.steps[active_[k]].sin);
    return sines < kSmallSine * steps;
  }

  void run_coset(const Word** rows, Index count) {
    const Index steps = list_active<Simd, K>(stage_, rows, count, space_, active_);
    const Word* settled = stage_.settled.empty() ? nullptr : settle(steps);
    if (settled != nullptr) {
      Index kept = 0;
      for (Index k = 0; k < count; ++k) {
        if (!strings_.is_misaligned(rows[k], settled)) rows[kept++] = rows[k];
      }
      if ((count = kept) == 0) return;
    }
    if (steps == 0) return pass_on<K, C>(strings_, rows, count, outlet_);
    if (stage_.prune && drop_if_doomed(rows, count, steps)) return;

    if constexpr (N == Numbers::real) {
      if (count == 1 && stage_.noises.empty() && shrink_single(rows[0], steps)) return;
    }
    coset_.choose_lanes(active_, steps, rows, count);
    coset_.load(rows, count);
    if constexpr (N == Numbers::real) {
      if (stays_sparse(count, steps)) return sweeper_.run_coset(rows, count, active_, steps);
    }
    for (Index k = 0; k < steps; ++k) {
      if (stage_.steps[active_[k]].kind == Operation::Kind::noise) {
        coset_.damp(active_[k]);
      } else {
        coset_.rotate(active_[k]);
      }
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
    if (weight_of(generator, strings_.words()) <= 1) return;
    coset_.remove_if([&](const Word* string, double size) {
      const bool heavy = weight_of(string, strings_.words()) > worker_.max_weight;
      if (heavy) worker_.dropped.add(size);
      return heavy;
    });
  }

  const Stage& stage_;
  Worker& worker_;
  Workspace& space_;
  Strings<K> strings_;
  Coset<Simd, K, N> coset_;
  MixedKernel<Simd, K, N> sweeper_;
  RowOutlet& outlet_;
  Index* active_;
};

}  // namespace paulium::engine
