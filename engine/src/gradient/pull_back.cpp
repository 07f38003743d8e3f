#include "gradient/pull_back.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/grouping.hpp"
#include "kernels/scalar_lanes.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Works on one coset at a time. The transposed maps could reach any number of strings, so it first
/// goes forward to find the strings that the operator passes through, and keeps to those.
class PullBackKernel {
 public:
  /// It follows no string under `floor`.
  PullBackKernel(const Stage& stage, double floor, Worker& worker)
      : stage_(stage),
        floor_(floor),
        worker_(worker),
        strings_(stage.words),
        table_(strings_, worker.space.strings, 4),
        image_(stage.words) {}

  void run(Bucket bucket) {
    Index* const active = worker_.space.active.reserve(stage_.steps.size());
    RowOutlet outlet(worker_);
    for_each_coset<ScalarLanes, 0>(
        stage_, bucket, worker_, stage_.words + 3, [&](const Word** rows, Index count) {
          const auto is_before = [&](const Word* row) { return row[stage_.words + 2] == 0; };
          const auto before =
              static_cast<Index>(std::partition(rows, rows + count, is_before) - rows);
          const std::span steps(
              active, list_active<ScalarLanes, 0>(stage_, rows, before, worker_.space, active));
          reach({rows, before}, steps);
          pull({rows + before, count - before}, steps);
          for (Index k = 0; k < before; ++k) {
            std::copy_n(rows[k], stage_.words + 2, outlet.next());
            outlet.next()[stage_.words + 2] = as_word(numbers_[k + 1]);
            outlet.advance(1);
          }
        });
    outlet.flush();
  }

 private:
  using Rows = std::span<const Word* const>;

  bool moves(const TransferMap& map, Index number) const {
    return (map.moving >> map.code_of(table_[number]) & 1) != 0;
  }

  /// Calls `visit(string, entry)` for each term of the image of a string of the table.
  template <class Visit>
  void for_each_image(const TransferMap& map, Index number, Visit visit) {
    const unsigned from = map.code_of(table_[number]);
    for (unsigned to = 0; to < 1U << 2 * map.arity; ++to) {
      if (map.column(from)[to] == 0) continue;
      strings_.combine(table_[number], &map.strings[(from ^ to) * stage_.words], image_.data());
      visit(image_.data(), map.column(from)[to]);
    }
  }

  /// Fills the table. Each string's number is the largest single contribution that it gets, which
  /// does not depend on the order of the rows.
  void reach(Rows rows, std::span<const Index> steps) {
    table_.reset(rows.size());
    numbers_.assign(1, 0);
    for (const Word* row : rows) {
      table_.add(row);
      numbers_.push_back(magnitude(row, {stage_.words, 2}));
    }
    for (const Index index : steps) {
      const Step& step = stage_.steps[index];
      if (step.kind == Operation::Kind::noise) continue;
      const TransferMap& map = stage_.transfers[step.map];
      previous_ = numbers_;
      for (Index number = 1; number < previous_.size(); ++number) {
        if (moves(map, number)) numbers_[number] = 0;
      }
      for (Index number = 1; number < previous_.size(); ++number) {
        if (!moves(map, number) || previous_[number] == 0) continue;
        for_each_image(map, number, [&](const Word* string, double entry) {
          const double size = std::abs(entry) * previous_[number];
          // Contributions under the threshold can add up to more than it.
          if (size * step.fan < floor_ || weight_of(string, stage_.words) > worker_.max_weight)
            return;
          table_.reserve(1);
          const Index found = table_.intern(string);
          numbers_.resize(table_.end());
          numbers_[found] = std::max(numbers_[found], size);
        });
      }
      if (table_.end() > kPollFrom) worker_.poll();
    }
  }

  /// Afterwards each string's number is the derivative by its coefficient.
  void pull(Rows rows, std::span<const Index> steps) {
    std::fill(numbers_.begin(), numbers_.end(), 0);
    for (const Word* row : rows) numbers_[table_.find(row)] = as_double(row[stage_.words + 2]);
    numbers_[0] = 0;
    for (std::size_t k = steps.size(); k-- > 0;) {
      const Step& step = stage_.steps[steps[k]];
      if (step.kind == Operation::Kind::noise) {
        const NoiseMap& noise = stage_.noises[step.map];
        for (Index number = 1; number < table_.end(); ++number) {
          numbers_[number] *= noise.factors[strings_.syndrome(noise, table_[number])];
        }
        continue;
      }
      const TransferMap& map = stage_.transfers[step.map];
      previous_ = numbers_;
      for (Index number = 1; number < table_.end(); ++number) {
        if (!moves(map, number)) continue;
        numbers_[number] = 0;
        for_each_image(map, number, [&](const Word* string, double entry) {
          numbers_[number] += entry * previous_[table_.find(string)];
        });
      }
      if (table_.end() > kPollFrom) worker_.poll();
    }
  }

  static constexpr Index kPollFrom = 4096;

  const Stage& stage_;
  double floor_;
  Worker& worker_;
  Strings<0> strings_;
  StringTable<ScalarLanes, 0> table_;
  std::vector<Word> image_;
  std::vector<double> numbers_;
  std::vector<double> previous_;
};

Stage head_stage(Run& run, const Segment& segment, const StoredSum& before) {
  std::vector<Word> bits = support_bits(run, before.terms);
  transport::all_reduce(run.comm(), bits, transport::Reduction::bit_or);
  const Support support(before.layout, bits);
  Plan plan{.end = segment.head, .kind = Plan::Kind::pairs};
  Support reach = support;
  for (std::size_t k = 0; k < segment.head; ++k) {
    if (!reach.is_touched_by((*segment.forward)[k])) continue;
    plan.steps.push_back(k);
    reach.pass_through((*segment.forward)[k]);
  }
  return {*segment.forward, std::move(plan), support, before.layout};
}

/// `max_terms` acts between stages, so here it becomes a threshold that few more terms can pass.
double least_followed(Crew& crew, const Terms& terms) {
  constexpr double kMoreTerms = 64;
  const auto most = crew.run().options().max_terms;
  if (!most) return crew.threshold();
  auto parts =
      fold_rows(crew.run(), terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
        if (weight_of(row, terms.shape.words) > 0) sum.re.add(magnitude(row, terms.shape));
      });
  const double one_norm = total(crew.run(), parts).real();
  return std::max(crew.threshold(), one_norm / (kMoreTerms * static_cast<double>(*most)));
}

/// Within a pass: writes the rows that fit the layout, with the doubles from `first` up to `last`.
void write_part(Crew& crew, StoredSum& sum, const Layout& layout, std::size_t first,
                std::size_t last) {
  const RowShape from = sum.terms.shape;
  const Relayout relayout(sum.layout, layout);
  crew.run().for_each_block(sum.terms.blocks, [&](std::size_t index, Block& block) {
    RowOutlet outlet(crew.worker(index));
    for_each_row(block.span(), from, [&](const Word* row) {
      Word* const to = outlet.next();
      relayout(row, to);
      Word any = 0;
      for (std::size_t v = 0; v < 3; ++v) {
        any |= to[layout.words() + v] = v >= first && v < last ? row[from.words + v] : 0;
      }
      if (any != 0 && weight_of(to, layout.words()) == weight_of(row, from.words))
        outlet.advance(1);
    });
    outlet.flush();
    block = Block();
  });
}

}  // namespace

StoredSum pull_back(Crew& crew, const Segment& segment, StoredSum before, StoredSum after) {
  Run& run = crew.run();
  const Stage stage = head_stage(run, segment, before);
  const double floor = least_followed(crew, before.terms);
  const RowShape shape{stage.words, 3};
  const std::size_t rows = transport::reduced(run.comm(), before.terms.size() + after.terms.size(),
                                              transport::Reduction::sum);
  const Route route{
      .from = shape, .partition = &stage.partition, .bins = crew.bins_for(rows, shape)};
  Bins bins = crew.pass(route,
                        [&] {
                          write_part(crew, before, stage.layout, 0, 2);
                          write_part(crew, after, stage.layout, 2, 3);
                        })
                  .bins;
  Written written = crew.consume(
      bins, take_census(run, bins), stage.partition, {.from = shape},
      [&](Bucket bucket, Worker& worker) { PullBackKernel(stage, floor, worker).run(bucket); });
  ++run.stats.stages;
  return {before.width, stage.layout, written.bins.take_all()};
}

}  // namespace paulium::engine
