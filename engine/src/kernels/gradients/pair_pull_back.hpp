#pragma once

#include "kernels/gradients/pull_back.hpp"
#include "kernels/stages/pair_kernel.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// The way back through what `PairKernel` runs. The lists are never tidied, so a term has one
/// number throughout, and the log of a rotation is a copy of the coefficients before it.
template <class Simd, unsigned K>
class PairPullBack {
  static constexpr Numbers N = Numbers::forward;
  static constexpr std::size_t W = Simd::kWidth;
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  using Steps = std::span<const Index>;

 public:
  PairPullBack(const PullBack& pull, Workspace& space, Sink& sink)
      : pull_(pull),
        stage_(pull.task.stage),
        sink_(sink),
        all_(space),
        space_(space.pulling),
        strings_(stage_.words),
        rows_(space_, stage_.words),
        keyed_(pull.task, space.pairs.keyed, sink),
        hashed_(pull.task, space.pairs.hashed, sink),
        cursor_(sink) {}

  void run(Bucket bucket) {
    const bool mixed = stage_.kind == Plan::Kind::mixed;
    const Steps every(space_.all_steps.reserve(stage_.steps.size()), stage_.steps.size());
    for (Index k = 0; k < every.size() && mixed; ++k) space_.all_steps.data()[k] = k;
    Cosets<Simd, K> cosets(stage_, all_.cosets);
    cosets.for_each(
        stage_.partition, bucket, strings_.words() + 2, [&](const Word** rows, Index count) {
          rows_.add(rows, count);
          const std::span terms = rows_.terms();
          if (terms.empty()) return rows_.clear();
          if (mixed) {
            if (speed_switches.logged_terms.reached_by(terms.size())) pull_back(hashed_, every);
            return;
          }
          const Steps active = cosets.find_active(terms.data(), terms.size()).list();
          keyed_.finder.choose_key(active, terms) < all_.key_bits ? pull_back(keyed_, active)
                                                                  : pull_back(hashed_, active);
        });
    if (!rows_.terms().empty()) pull_back(hashed_, every);
    cursor_.flush();
  }

 private:
  /// Lets `judge_terms` work on a list whose numbers must stay.
  template <class List>
  struct Unmoved {
    void retain(auto keep) { list.zero_unless(keep); }
    List& list;
  };

  static constexpr std::size_t in_batches(std::size_t count) { return (count + W - 1) / W * W; }

  template <class List>
  [[gnu::noinline]] void pull_back(List& list, Steps steps) {
    std::size_t* const ends = space_.ends.reserve(steps.size() + 1);
    const double* log = run_forward(list, steps, ends);
    load_worths(list.finder, ends[steps.size()]);
    for (std::size_t k = steps.size(); k-- > 0;) {
      if (stage_.steps[steps[k]].kind == Operation::Kind::rotation) log -= in_batches(ends[k] - 1);
      step_back(list.finder, steps[k], ends[k], ends[k + 1], log);
      // The step's children were not there before it.
      for (std::size_t number = ends[k]; number < ends[k + 1]; ++number) list.finder.take(number);
      for (double* const column : {worths_.values[0], worths_.next[0]})
        std::memset(column + ends[k], 0, (ends[k + 1] - ends[k] + W) * sizeof(double));
      if (speed_switches.large_term_list.reached_by(ends[k])) sink_.poll();
    }
    write(list.finder);
    rows_.clear();
  }

  /// Fills `ends`, and returns the end of the log.
  template <class List>
  const double* run_forward(List& list, Steps steps, std::size_t* ends) {
    list.load(rows_.terms().size(), [&](auto add) {
      for (const Word* row : rows_.terms()) add(row);
    });
    const std::size_t words = strings_.words();
    const Word* const frozen = frozen_masks(pull_.task, strings_, steps, space_.frozen);
    std::size_t logged = 0;
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const Word* const mask = frozen != nullptr ? frozen + k * words : nullptr;
      if (mask != nullptr && (k == 0 || strings_.difference(mask - words, mask) != 0)) {
        list.zero_unless([&](const Word* string, double* /*value*/) {
          return !strings_.is_misaligned(string, mask);
        });
      }
      ends[k] = list.size() + 1;
      const Step& step = stage_.steps[steps[k]];
      if (step.kind == Operation::Kind::rotation) {
        const std::size_t count = in_batches(list.size());
        std::memcpy(space_.log.reserve(logged + count, logged) + logged, list.coefficients() + 1,
                    count * sizeof(double));
        logged += count;
      }
      list.apply(steps[k]);
      if (sink_.rule.has_judge() && step.is_judged_by(sink_.rule))
        judge_terms<N>(Unmoved<List>{list}, sink_, words, pull_.task.earlier_gates + step.gates);
      if (speed_switches.large_term_list.reached_by(list.size())) sink_.poll();
    }
    ends[steps.size()] = list.size() + 1;
    return space_.log.data() + logged;
  }

  template <class Finder>
  void load_worths(Finder& finder, std::size_t end) {
    worths_.values[0] = reserve_column(space_.worths, end, 0);
    worths_.next[0] = reserve_column(space_.next, end, 0);
    worths_.children[0] = reserve_column(space_.partners, end, 0);
    std::memset(worths_.values[0], 0, (end + W) * sizeof(double));
    for (const Word* row : rows_.worths()) {
      if (const Index number = finder.find(row); number != 0)
        worths_.values[0][number] =
            signed_value(as_double(row[strings_.words()]), finder.sign(number));
    }
    worths_.values[0][0] = worths_.next[0][0] = 0;
  }

  /// The terms under `end` were there before the step, and those under `later` after it.
  template <class Finder>
  PAULIUM_INLINE void step_back(Finder& finder, Index index, std::size_t end, std::size_t later,
                                const double* coefficients) {
    const Step& step = stage_.steps[index];
    const StringArray strings{finder[0], strings_.words()};
    if (step.kind == Operation::Kind::noise)
      return map_back(Scaling<Simd, Numbers::real>(stage_.noises[step.map], strings), end);
    finder.with_partners(index, worths_, later, [&]<class Partners>(const Partners& partners) {
      if (step.kind == Operation::Kind::rotation) {
        rotate_back(partners, index, end, coefficients);
      } else {
        const TransferMap& map = stage_.transfers[step.map];
        TransferMap::PairWeights transposed = map.pair_weights;
        std::memcpy(transposed.takes, transposed.gives, sizeof transposed.takes);
        map_back(PairMap<Simd, Numbers::real, Partners>(partners, map, strings, transposed), end);
      }
      return std::size_t{0};
    });
  }

  template <class Gate>
  [[gnu::noinline]] void map_back(const Gate& gate, std::size_t end) {
    for (std::size_t at = 1; at < end; at += W) {
      const Batch mine = Simd::load(worths_.values[0] + at);
      Batch value;
      Batch child;
      gate(worths_, at, gate.gather(worths_, at), &mine, &value, &child);
      Simd::store(worths_.next[0] + at, value);
    }
    std::swap(worths_.values[0], worths_.next[0]);
  }

  /// A rotation is cos - sin J, where J gives each term its partner's value with the pair's sign.
  /// The worths take its transpose, and the derivative of that meets the coefficients.
  template <class Partners>
  [[gnu::noinline]] void rotate_back(const Partners& found, Index index, std::size_t end,
                                     const double* coefficients) {
    const Partners partners = found.copy();
    const Columns<1> worths = worths_;
    const Batch cos(stage_.steps[index].cos);
    const Batch sin(stage_.steps[index].sin);
    const double grid = pull_.grid;
    Word* const total = pull_.derivatives + index * kMostLanes;
    auto sums = Ints::load(total);
    for (std::size_t at = 1; at < end; at += W) {
      const Batch mine = Simd::load(worths.values[0] + at);
      Batch other;
      partners.load(worths, at, partners.gather(worths, at), &other);
      Simd::store(worths.next[0] + at, partners.if_active(at, cos * mine + sin * other, mine));
      const Batch slope = partners.if_active(at, cos * other - sin * mine, Batch(0.0));
      const Batch part = Batch(grid) + Simd::load(coefficients + (at - 1)) * slope;
      sums += __builtin_bit_cast(typename Ints::Words, part) - __builtin_bit_cast(Word, grid);
    }
    Ints::store(total, sums);
    std::swap(worths_.values[0], worths_.next[0]);
  }

  template <class Finder>
  void write(Finder& finder) {
    const std::size_t words = strings_.words();
    std::size_t number = 1;
    for (const Word* row : rows_.terms()) {
      const double worth = signed_value(worths_.values[0][number], finder.take(number));
      ++number;
      const double size =
          __builtin_fabs(as_double(row[words])) + __builtin_fabs(as_double(row[words + 1]));
      strings_.copy(row, cursor_.next());
      cursor_.next()[words] = as_word(worth);
      cursor_.next()[words + 1] = 0;
      cursor_.advance(static_cast<std::size_t>(__builtin_fabs(worth) * size > pull_.least));
    }
    finder.finish();
  }

  const PullBack& pull_;
  const Stage& stage_;
  Sink& sink_;
  Workspace& all_;
  PullBackSpace& space_;
  Strings<K> strings_;
  RowsByKind rows_;
  TermList<Simd, K, N, KeyedStrings> keyed_;
  TermList<Simd, K, N, HashedStrings> hashed_;
  RowCursor cursor_;
  Columns<1> worths_{};
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine
