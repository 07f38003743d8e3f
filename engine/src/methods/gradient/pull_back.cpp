#include "methods/gradient/pull_back.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/stages/pull_back_kernel.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

Stage head_stage(Run& run, const Segment& segment, const RawSum& before) {
  std::vector<Word> bits = support_bits(run, before.terms);
  transport::all_reduce(run.comm(), bits, transport::Reduction::bit_or);
  const Support support(before.layout, bits);
  Plan plan{.end = segment.head, .kind = Plan::Kind::pairs};
  Support cone = support;
  for (std::size_t k = 0; k < segment.head; ++k) {
    if (!cone.is_touched_by((*segment.forward)[k])) continue;
    plan.steps.push_back(k);
    cone.pass_through((*segment.forward)[k]);
  }
  // The index of the steps that can act on a coset grows as their square. This kind has none.
  if (method_switches.stage_steps.reached_by(plan.steps.size())) plan.kind = Plan::Kind::mixed;
  return {*segment.forward, plan, support, before.layout};
}

/// `max_terms` acts between stages, so here it becomes a threshold that few more terms can pass.
Rule least_followed(Run& run, const Truncation& truncation, const Terms& terms) {
  constexpr double kMoreTerms = 64;
  const auto most = truncation.max_terms();
  if (!most) return truncation.rule_by_size();
  auto parts = fold_rows(run, terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
    if (weight_of(row, terms.shape.words) > 0) sum.re.add(size_with_tangent(row, terms.shape));
  });
  const double one_norm = total(run, parts).real();
  return Rule(
      std::max(truncation.threshold(), one_norm / (kMoreTerms * static_cast<double>(*most))));
}

/// Within a pass: writes the rows that fit the layout, with the doubles from `first` up to `last`.
void write_part(Router& router, RawSum& sum, const Layout& layout, std::size_t first,
                std::size_t last) {
  const RowShape from = sum.terms.shape;
  const Relayout relayout(sum.layout, layout);
  router.run().for_each_block(sum.terms.blocks, [&](std::size_t worker, Block& block) {
    RowCursor cursor(router.sink(worker));
    for_each_row(block.span(), from, [&](const Word* row) {
      Word* const to = cursor.next();
      relayout(row, to);
      Word any = 0;
      for (std::size_t v = 0; v < 3; ++v) {
        any |= to[layout.words() + v] = v >= first && v < last ? row[from.words + v] : 0;
      }
      if (any != 0 && weight_of(to, layout.words()) == weight_of(row, from.words))
        cursor.advance(1);
    });
    cursor.flush();
    block = Block();
  });
}

}  // namespace

RawSum pull_back(Router& router, const Truncation& truncation, const Segment& segment,
                 RawSum before, RawSum after) {
  Run& run = router.run();
  const Stage stage = head_stage(run, segment, before);
  const Rule floor = least_followed(run, truncation, before.terms);
  const RowShape shape{stage.words, Numbers::backward};
  const std::size_t rows = transport::reduced(run.comm(), before.terms.size() + after.terms.size(),
                                              transport::Reduction::sum);
  const Route route{
      .from = shape, .partition = &stage.partition, .bins = router.bins_for(rows, shape)};
  Bins bins = router
                  .pass(route,
                        [&] {
                          write_part(router, before, stage.layout, 0, 2);
                          write_part(router, after, stage.layout, 2, 3);
                        })
                  .bins;
  const StageTask task{stage};
  Written written = router.consume(
      bins, measure_bins(run, bins), stage.partition, {.from = shape, .task = &task},
      [&](std::size_t worker, Bucket bucket) {
        pull_back_bucket(stage, floor, bucket, router.workspace(worker), router.sink(worker));
      });
  ++run.stats.stages;
  return {stage.layout, written.bins.take_all()};
}

}  // namespace paulium::engine
