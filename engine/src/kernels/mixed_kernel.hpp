#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/floors.hpp"
#include "kernels/grouping.hpp"
#include "kernels/row_kernels.hpp"
#include "kernels/sifter.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Runs steps that mix strings in pairs, where it varies within a coset which terms a step acts
/// on. The terms go into one table, and each step sweeps it in cache. In a mixed stage most cosets
/// are tiny, so the table takes the whole bucket. In a layer it takes one coset at a time, on
/// which few of the steps are active.
template <class Simd, unsigned K, Numbers N>
class MixedKernel {
  using Term = TermArithmetic<N>;
  static constexpr unsigned C = doubles_in(N);

 public:
  MixedKernel(const Stage& stage, Workspace& space, Sink& sink)
      : stage_(stage),
        sink_(sink),
        space_(space),
        strings_(stage.words),
        table_(strings_, space_.strings, 4, stage.plan.kind == Plan::Kind::mixed ? kLeastSlots : 0),
        sifter_(stage, space, sink),
        floors_(strings_, space_, sink),
        cursor_(sink) {}

  void run(Bucket bucket) {
    if (stage_.plan.kind == Plan::Kind::mixed) {
      reset(count_rows(bucket));
      for (const RowSpan& span : bucket) {
        for (std::size_t k = 0; k < span.rows; ++k) load(span.data + k * (strings_.words() + C));
      }
      finish_table(0, 0);
    } else {
      Index* const active = space_.active.reserve(stage_.steps.size());
      for_each_coset<Simd, K>(
          stage_, bucket, space_, strings_.words() + C, [&](const Word** rows, Index count) {
            const Index steps = list_active<Simd, K>(stage_, rows, count, space_, active);
            run_coset(rows, count, active, steps);
          });
    }
    cursor_.flush();
  }

  void run_coset(const Word* const* rows, Index count, const Index* active, Index steps) {
    reset(count);
    for (Index k = 0; k < count; ++k) load(rows[k]);
    for (Index k = 0; k < steps; ++k) run_step(active[k]);
    write_table(table_, space_.values.data(), sink_.shape(), C, cursor_);
  }

  RowCursor& cursor() { return cursor_; }

 private:
  static constexpr std::size_t kLeastSlots = 16384;

  Word* scratch(std::size_t k) const { return space_.scratch.data() + k * strings_.words(); }

  void reset(std::size_t rows) {
    table_.reset(rows + rows / 2);
    double* const values = space_.values.reserve((rows + 1) * C);
    for (unsigned v = 0; v < C; ++v) values[v] = 0;
    emptied_ = 0;
    sifter_.forget();
    floors_.forget();
  }

  PAULIUM_INLINE void load(const Word* row) {
    read_numbers<N>(row + strings_.words(), space_.values.data() + std::size_t{table_.end()} * C);
    table_.add(row);
  }

  /// Runs the steps of a mixed stage from `first` on. The cosets of a table that grows too large
  /// take turns. Those that wait are in the workspace's `waiting`, of which `used` words are taken.
  void finish_table(Index first, std::size_t used) {
    const std::size_t stride = strings_.words() + C;
    for (Index step = first; step < stage_.steps.size(); ++step) {
      if (!has_tangent(N) && step > first && table_.end() > space_.most_in_table) {
        if (const std::size_t rows = set_half_aside(step, used); rows > 0) {
          finish_table(step, used + rows * stride);
          reset(rows);
          for (std::size_t k = 0; k < rows; ++k) load(space_.waiting.data() + used + k * stride);
        }
      }
      run_step(step);
    }
    write_table(table_, space_.values.data(), sink_.shape(), C, cursor_);
  }

  /// Returns the number of rows. The coset of the first string stays.
  [[gnu::cold, gnu::noinline]] std::size_t set_half_aside(Word salt, std::size_t used) {
    size_switches.table_terms.note();
    const std::size_t stride = strings_.words() + C;
    const auto half_of = [&](const Word* string) {
      strings_.template label<Simd>(stage_.partition, string, scratch(0));
      return strings_.hash(scratch(0)) * (2 * salt + 1) >> 31 & 1;
    };
    const Word staying = half_of(table_[1]);
    std::size_t rows = 0;
    retain([&](const Word* string, const double* value) {
      if (half_of(string) == staying) return true;
      const std::size_t at = used + rows++ * stride;
      Word* const row = space_.waiting.reserve(at + stride, at) + at;
      strings_.copy(string, row);
      std::memcpy(row + strings_.words(), value, C * sizeof(double));
      return false;
    });
    return rows;
  }

  void run_step(Index index) {
    const Step& step = stage_.steps[index];
    if (step.kind == Operation::Kind::rotation) {
      rotate(index);
    } else if (step.kind == Operation::Kind::noise) {
      apply_noise(stage_.noises[step.map]);
    } else {
      transfer(index);
    }
    const auto retain_terms = [&](auto keep) { retain(keep); };
    const Word gates = stage_.earlier_gates + step.gates;
    // Floors have seen the new strings. Unless they read sizes, they have kept the others before.
    if (sink_.rule.has_judge()) {
      if (step.is_judged_by(sink_.rule))
        judge_terms<N>(sink_, strings_.words(), gates, retain_terms);
    } else if (sink_.rule.judges_sizes()) {
      emptied_ = floors_.judge_all(table_, gates);
    }
    if (2 * emptied_ > table_.end() + 16) retain([](const Word*, double*) { return true; });
    if (!size_switches.large_term_table.reached_by(table_.end())) return;
    pause_between_steps<N>(sink_, table_.bytes() + table_.end() * (C + 1) * sizeof(double),
                           retain_terms);
  }

  /// Lists the strings for which `test` gives 1, in the workspace's `indices`.
  template <class Test>
  PAULIUM_INLINE Index select(Test test) {
    const auto table = table_;
    Index* const chosen = space_.indices.reserve(table.end());
    Index count = 0;
    for (Index number = 1; number < table.end(); ++number) {
      chosen[count] = number;
      count += test(table[number]);
    }
    return count;
  }

  /// Pairs each listed string with its product with the generator. `mutual(string)` tells whether
  /// that would be listed too, so that the pair must be taken only once.
  template <class Mutual>
  PAULIUM_INLINE Index find_pairs(Index count, const Word* generator, Mutual mutual) {
    const auto table = table_;
    const Index* const chosen = space_.indices.data();
    Pair* const pairs = space_.pairs.reserve(count + 1);
    Temporary<K> partner(scratch(1));
    Index found = 0;
    for (Index k = 0; k < count; ++k) {
      strings_.combine(table[chosen[k]], generator, partner);
      const Index second = table.find(partner);
      pairs[found] = {chosen[k], second};
      found += static_cast<Index>(second - 1 >= chosen[k] || !mutual(partner));
    }
    return found;
  }

  /// Calls `mix(string, a, b, new_a, new_b)` for each pair, cuts the results and stores them.
  template <class Mix>
  PAULIUM_INLINE void mix_pairs(const Step& step, Index count, const Word* generator, Mix mix) {
    const auto table = table_;
    Pair* const pairs = space_.pairs.data();
    double* const values =
        space_.values.reserve((std::size_t{table.end()} + count + 1) * C, table.end() * C);
    Cut<N> cut(sink_.rule);
    Index born = 0;
    Index emptied = 0;
    for (Index k = 0; k < count; ++k) {
      const auto [first, second] = pairs[k];
      const auto absent = static_cast<Index>(second == 0);
      double* const a = values + std::size_t{first} * C;
      double new_a[C];  // NOLINT(modernize-avoid-c-arrays)
      double new_b[C];  // NOLINT(modernize-avoid-c-arrays)
      mix(table[first], a, values + std::size_t{second} * C, new_a, new_b);
      emptied += cut(new_a) ^ 1;
      const Index kept = cut(new_b);
      double* const to = values + std::size_t{second | ((table.end() + born) & (0 - absent))} * C;
      for (unsigned v = 0; v < C; ++v) {
        a[v] = new_a[v];
        to[v] = new_b[v];
      }
      pairs[born].first = first;
      born += absent & kept;
    }
    cut.add_to(sink_.tally);
    emptied_ += emptied;
    add_children(step, generator, born);
  }

  /// For the first strings of that many of the workspace's `pairs`. The new coefficients follow the
  /// table's.
  void add_children(const Step& step, const Word* generator, Index born) {
    if (born == 0) return;
    Pair* const pairs = space_.pairs.data();
    if (step.is_judged_by(sink_.rule) && !sink_.rule.has_judge()) {
      born =
          floors_.judge_children(table_, generator, pairs, born, stage_.earlier_gates + step.gates);
    }

    table_.reserve(born);
    Temporary<K> child(scratch(1));
    auto table = table_;
    for (Index k = 0; k < born; ++k) {
      strings_.combine(table[pairs[k].first], generator, child);
      table.add(child);
    }
    table_ = table;
  }

  void rotate(Index index) {
    Temporary<K> generator(scratch(0));
    strings_.copy(stage_.generator(index), generator);
    if constexpr (N == Numbers::real) {
      if (size_switches.sifted_table.reached_by(table_.end())) {
        rotate_pairs(index, generator, sifter_.find_pairs(table_, index));
        return add_children(stage_.steps[index], generator,
                            sifter_.rotate_lone(table_, index, emptied_));
      }
    }
    Temporary<K> swapped(scratch(1));
    for (std::size_t w = 0; w < strings_.words(); ++w) swapped[w] = swap_halves(generator[w]);
    const Index count =
        select([&](const Word* string) { return strings_.overlap_parity(string, swapped); });
    rotate_pairs(index, generator,
                 find_pairs(count, generator, [](const Word* /*partner*/) { return true; }));
  }

  void rotate_pairs(Index index, const Word* generator, Index count) {
    if (count == 0) return;
    const Step step = stage_.steps[index];
    const double grid = stage_.derivative_grid;
    Word derivative = 0;
    mix_pairs(
        step, count, generator,
        [&](const Word* string, const double* a, const double* b, double* new_a, double* new_b) {
          const unsigned negate = strings_.turn_sign(generator, string);
          const double sin = signed_value(step.sin, negate);
          const double direction = signed_value(step.derivative.direction, negate);
          const double sign = signed_value(1, negate);
          Term::turn(a, b, step.cos, sin, direction, new_a);
          Term::turn_back(b, a, step.cos, sin, direction, new_b);
          Term::add_derivative(a, b, sign, grid, &derivative);
          Term::add_derivative(b, a, -sign, grid, &derivative);
        });
    if constexpr (N == Numbers::backward)
      space_.derivatives[std::size_t{index} * kLanes] += derivative;
  }

  void transfer(Index index) {
    const TransferMap& map = stage_.transfers[stage_.steps[index].map];
    const Slot slot = map.slots[0];
    const std::size_t word = K == 1 ? 0 : slot / kQubitsPerWord;
    const Word moving = map.moving;
    const auto code_of = [=](const Word* string) {
      return static_cast<unsigned>(letter_in(string[word], slot));
    };
    const auto moves = [=](const Word* string) {
      return static_cast<Index>(moving >> code_of(string) & 1);
    };
    const Index count = select(moves);

    // A letter that neither gives to its partner nor takes from it needs no lookup.
    Index* const chosen = space_.indices.data();
    double* const values = space_.values.data();
    Cut<N> cut(sink_.rule);
    Index mixing = 0;
    for (Index k = 0; k < count; ++k) {
      const unsigned code = code_of(table_[chosen[k]]);
      const unsigned partner = code ^ map.partner;
      if (map.column(code)[partner] != 0 || map.column(partner)[code] != 0) {
        chosen[mixing++] = chosen[k];
        continue;
      }
      double* const value = values + std::size_t{chosen[k]} * C;
      for (unsigned v = 0; v < C; ++v) value[v] *= map.column(code)[code];
      cut(value);
    }
    cut.add_to(sink_.tally);
    if (mixing == 0) return;

    const Word* generator = stage_.generator(index);
    mix_pairs(
        stage_.steps[index], find_pairs(mixing, generator, moves), generator,
        [&](const Word* string, const double* a, const double* b, double* new_a, double* new_b) {
          const unsigned code = code_of(string);
          const unsigned partner = code ^ map.partner;
          for (unsigned v = 0; v < C; ++v) {
            new_a[v] = map.column(code)[code] * a[v] + map.column(partner)[code] * b[v];
            new_b[v] = map.column(code)[partner] * a[v] + map.column(partner)[partner] * b[v];
          }
        });
  }

  void apply_noise(const NoiseMap& noise) {
    const Index count = select([&](const Word* string) {
      return static_cast<Index>(strings_.syndrome(noise, string) != 0);
    });
    Cut<N> cut(sink_.rule);
    for (Index k = 0; k < count; ++k) {
      const Index number = space_.indices.data()[k];
      double* const value = space_.values.data() + std::size_t{number} * C;
      Term::apply_noise(value, noise.factors[strings_.syndrome(noise, table_[number])]);
      cut(value);
    }
    cut.add_to(sink_.tally);
  }

  /// Forgets zeros too.
  template <class Keep>
  void retain(Keep keep) {
    double* const values = space_.values.data();
    table_.filter([&](Index number, Index kept) {
      double* const value = values + std::size_t{kept} * C;
      for (unsigned v = 0; v < C; ++v) value[v] = values[std::size_t{number} * C + v];
      return (value[0] != 0 || value[C > 1 ? 1 : 0] != 0) && keep(table_[number], value);
    });
    sifter_.forget();
    floors_.forget();
    emptied_ = 0;
  }

  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  Sifter<Simd, K> sifter_;
  TermFloors<Simd, K, N> floors_;
  RowCursor cursor_;
  /// Roughly how many strings in the table have a zero coefficient.
  std::size_t emptied_ = 0;
};

}  // namespace paulium::engine
