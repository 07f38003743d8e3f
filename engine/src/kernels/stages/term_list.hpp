#pragma once

#include "kernels/stages/gates.hpp"
#include "kernels/strings/strings.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// The terms that a kernel works on, numbered from 1. `Finder` holds their strings and finds their
/// partners: it is `KeyedStrings` or `HashedStrings`. A term that is dropped keeps its number, with
/// the value 0, until the list is tidied.
template <class Simd, unsigned K, Numbers N, template <class, unsigned> class Finder>
class TermList {
  static constexpr unsigned C = doubles_in(N);

 public:
  TermList(const StageTask& task, ListSpace<typename Finder<Simd, K>::Space>& space, Sink& sink)
      : finder(task.stage, space.strings),
        task_(task),
        stage_(task.stage),
        sink_(sink),
        strings_(task.stage.words),
        columns_(space.columns, sink, has_reach()),
        scratch_(space.scratch, strings_, 2) {}

  std::size_t size() const { return end_ - 1; }
  std::size_t bytes() const { return finder.bytes(end_) + end_ * (2 * C + 1) * sizeof(double); }

  /// Starts anew with the `count` rows on which `for_each_row(visit)` calls `visit`.
  template <class ForEachRow>
  [[gnu::noinline]] void load(std::size_t count, ForEachRow for_each_row) {
    end_ = 1;
    finder.reset(count);
    reserve(count);
    std::size_t number = 1;
    for_each_row([&](const Word* row) {
      double value[C];
      read_numbers<N>(row + strings_.words(), value);
      columns_.set(number, value, finder.add(number, row));
      ++number;
    });
    columns_.end_at(end_ = number);
    if (columns_.has_floors) find_floors();
    if (has_reach()) find_flips();
  }

  /// Applies a step, with the threshold and the floors.
  PAULIUM_INLINE void apply(Index index) {
    const Step& step = stage_.steps[index];
    const StringArray strings{finder[0], strings_.words()};
    if (columns_.has_floors) prepare_floors(index);
    if (step.kind == Operation::Kind::noise) {
      columns_.template apply<Scaling<Simd, N>>(end_, stage_.noises[step.map], strings);
      return;
    }
    const auto mix = [&]<class Partners>(const Partners& partners) __attribute__((always_inline)) {
      if (step.kind == Operation::Kind::rotation) return rotate(index, partners);
      return columns_.template apply<PairMap<Simd, N, Partners>>(
          end_, partners, stage_.transfers[step.map], strings,
          stage_.transfers[step.map].pair_weights);
    };
    std::size_t born = finder.with_partners(index, columns_, end_, mix);
    if (has_reach()) born = keep_reaching(born, task_.reaches[index]);
    if (born == 0) return;
    reserve(born);
    if (step.is_judged_by(sink_.rule) && !sink_.rule.has_judge())
      born = judge_children(born, stage_.generator(index));
    for (std::size_t k = 0; k < born && has_reach(); ++k)
      columns_.flips[end_ + k] =
          columns_.flips[columns_.parents[k]] ^ task_.reaches[index].generator;
    add_children(born, stage_.generator(index));
  }

  /// Forgets zeros, and the terms for which `keep(string, value)` is false. It may change a value,
  /// whose sign may not be the true one.
  template <class Keep>
  void retain(Keep keep) {
    std::size_t end = 1;
    finder.filter(end_, [&](Index number, Index kept) {
      double value[C];
      columns_.get(number, value);
      const bool stays =
          (value[0] != 0 || value[C > 1 ? 1 : 0] != 0) && keep(finder[number], value);
      columns_.set(kept, value);
      if (columns_.has_floors) {
        columns_.floors[kept] = columns_.floors[number];
        columns_.hashes[kept] = columns_.hashes[number];
      }
      if (has_reach()) columns_.flips[kept] = columns_.flips[number];
      end += static_cast<std::size_t>(stays);
      return stays;
    });
    columns_.end_at(end_ = end);
  }

  /// The same, but every term keeps its number.
  template <class Keep>
  void zero_unless(Keep keep) {
    for (Index number = 1; number < end_; ++number) {
      double value[C];
      columns_.get(number, value);
      if ((value[0] != 0 || value[C > 1 ? 1 : 0] != 0) && !keep(finder[number], value))
        for (double& part : value) part = 0;
      columns_.set(number, value);
    }
  }

  /// The first doubles of the terms, by their numbers, with the finder's signs. Zeros follow them.
  const double* coefficients() const { return columns_.values[0]; }

  /// Forgets the terms that have been dropped, if they are many.
  [[gnu::noinline]] void tidy() {
    if (columns_.living(end_) < Finder<Simd, K>::kLeastLiving * size())
      retain([](const Word* /*string*/, double* /*value*/) { return true; });
  }

  /// Ends the list.
  [[gnu::noinline]] void write(RowCursor& cursor) {
    const std::size_t stride = strings_.words() + C;
    for (std::size_t number = 1; number < end_;) {
      const std::size_t end = end_ - number < cursor.room() ? end_ : number + cursor.room();
      Word* const rows = cursor.next();
      std::size_t kept = 0;
      for (; number < end; ++number) {
        double value[C];
        columns_.get(number, value);
        const unsigned negate = finder.take(number);
        strings_.copy(finder[number], rows + kept * stride);
        Word nonzero = 0;
        for (unsigned v = 0; v < C; ++v) {
          const double exact = signed_value(value[v], negate);
          // A real row whose value is -0 is not kept.
          rows[kept * stride + strings_.words() + v] =
              C > 1 ? as_word(exact) : __builtin_bit_cast(Word, exact);
          nonzero |= __builtin_bit_cast(Word, value[v]) << 1;
        }
        kept += static_cast<std::size_t>(nonzero != 0);
      }
      cursor.advance(kept);
    }
    finder.finish();
  }

  Finder<Simd, K> finder;

 private:
  /// Under this, few terms die or make another in one step.
  static constexpr double kSmallSine = 0.06;

  PAULIUM_INLINE bool has_reach() const { return has_tangent(N) && !task_.reaches.empty(); }

  PAULIUM_INLINE void reserve(std::size_t more) {
    finder.expect(more);
    if (end_ + more > room_) [[unlikely]] {
      grow(end_ + more);
    }
  }

  [[gnu::noinline]] void grow(std::size_t end) {
    room_ = end + end / 4 + 32;
    finder.reserve(room_, end_);
    columns_.reserve(room_, end_);
  }

  template <class Partners>
  PAULIUM_INLINE std::size_t rotate(Index index, const Partners& partners) {
    const Step& step = stage_.steps[index];
    if constexpr (N == Numbers::real && Partners::kInPlace) {
      if (__builtin_fabs(step.sin) < kSmallSine && !columns_.has_floors) {
        finder.finish_pairs(columns_, step, sink_);
        return columns_.template apply<SmallRotation<Simd, Partners>>(end_, partners, step,
                                                                      sink_.rule);
      }
    }
    return columns_.template apply<Rotation<Simd, N, Partners>>(end_, partners, step,
                                                                task_.tangent_scale);
  }

  PAULIUM_INLINE void prepare_floors(Index index) {
    const Step& step = stage_.steps[index];
    const StringTests& tests = sink_.rule.tests();
    StepFloors& floors = columns_.step_floors;
    floors.least_share = tests.least_share(step.weight_change);
    if (!tests.samples) return;
    floors.shift = tests.sampler.hash(stage_.generator(index), strings_.words());
    floors.key = tests.sampler.key(task_.earlier_gates + step.gates);
  }

  [[gnu::noinline]] void find_floors() {
    const StringTests& tests = sink_.rule.tests();
    Temporary<K> image = scratch_[1];
    for (std::size_t number = 1; number < end_; ++number) {
      columns_.floors[number] = tests.floor_of(finder[number], strings_.words(), image);
      if (tests.samples)
        columns_.hashes[number] = tests.sampler.hash(finder[number], strings_.words());
    }
  }

  /// Whether a row can add enough to the value or to a derivative. If not, it counts as dropped.
  PAULIUM_INLINE static bool reaches(double* const* columns, Index number, double reach,
                                     Cut<Numbers::real>& cut) {
    const double size = reach * __builtin_fabs(columns[0][number]);
    const double tangent = reach * __builtin_fabs(columns[C - 1][number]);
    const bool stays = cut.keeps(ScalarLanes::max(size, tangent));
    cut.count(ScalarLanes::select(stays, 0, size));
    return stays;
  }

  /// Also zeroes the terms that are out of reach.
  [[gnu::noinline]] void find_flips() {
    const StepReach reach = task_.reaches[0];
    Cut<Numbers::real> cut(sink_.rule);
    for (Index number = 1; number < end_; ++number) {
      Index flips = 0;
      for (std::size_t w = 0; w < strings_.words(); ++w) {
        for (Word rest = finder[number][w] & task_.flip_bits[w]; rest != 0; rest &= rest - 1)
          flips ^= task_.flip_hashes[64 * w + lowest_bit(rest)];
      }
      columns_.flips[number] = flips;
      if (reaches(columns_.values, number, reach(flips), cut)) continue;
      for (double* const column : columns_.values) column[number] = 0;
    }
    cut.add_to(sink_.tally);
  }

  /// Returns how many parents are left.
  [[gnu::noinline]] std::size_t keep_reaching(std::size_t count, StepReach reach) {
    const Columns<C> columns = columns_;
    Cut<Numbers::real> cut(sink_.rule);
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const Index parent = columns.parents[kept] = columns.parents[k];
      kept += static_cast<std::size_t>(
          reaches(columns.children, parent, reach(columns.flips[parent] ^ reach.generator), cut));
    }
    cut.add_to(sink_.tally);
    return kept;
  }

  /// Applies their own floors to the children. Returns how many parents are left.
  [[gnu::noinline]] std::size_t judge_children(std::size_t count, const Word* generator) {
    const StepFloors step = columns_.step_floors;
    const StringTests& tests = sink_.rule.tests();
    Temporary<K> child = scratch_[0];
    Temporary<K> image = scratch_[1];
    Cut<N> cut(sink_.rule);
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const Index parent = columns_.parents[kept] = columns_.parents[k];
      strings_.combine(finder[parent], generator, child);
      const double floor = tests.floor_of(child, strings_.words(), image);
      Word hash = 0;
      if (columns_.has_floors) {
        columns_.floors[end_ + kept] = floor;
        columns_.hashes[end_ + kept] = hash = columns_.hashes[parent] ^ step.shift;
      }
      double value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = columns_.children[v][parent];
      kept += cut(value, floor, WordLanes<ScalarLanes>::Words{hash}, step.key);
      for (unsigned v = 0; v < C; ++v) columns_.children[v][parent] = value[v];
    }
    cut.add_to(sink_.tally);
    return kept;
  }

  [[gnu::noinline]] void add_children(std::size_t count, const Word* generator) {
    const std::size_t end = end_;
    Temporary<K> child = scratch_[0];
    for (std::size_t k = 0; k < count; ++k) {
      const Index parent = columns_.parents[k];
      strings_.combine(finder[parent], generator, child);
      double value[C];
      for (unsigned v = 0; v < C; ++v) value[v] = columns_.children[v][parent];
      columns_.set(end + k, value, finder.add_child(end + k, child, parent, generator));
    }
    columns_.end_at(end_ = end + count);
  }

  const StageTask& task_;
  const Stage& stage_;
  Sink& sink_;
  Strings<K> strings_;
  Coefficients<Simd, N> columns_;
  Scratch<K> scratch_;
  std::size_t end_ = 1;
  std::size_t room_ = 0;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
