#include "methods/echo/kick.hpp"

#include <algorithm>

#include "loop/stage_loop.hpp"
#include "methods/echo/overlap.hpp"
#include "runtime/exact_sum.hpp"
#include "schedule/compile.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Each step of the body gets a stage of its own.
constexpr std::size_t kBytesOverProgram = 7;

PauliSum run_exactly(Run& run, const PauliSum& op, const std::shared_ptr<const Program>& program) {
  if (program->size() == 0) return op;
  Truncation none;
  StageLoop loop(run, none, {.qubits = op.num_qubits()}, /*guards_memory=*/false);
  loop.start(op);
  loop.enter(program);
  while (!loop.finished()) loop.run_stage();
  return make_sum(run, op.width(), loop.terms().take());
}

/// One stage for all of a program, with slots for the terms of both sums.
PlannedStage whole_stage(Run& run, const Program& program, const PauliSum& source,
                         const PauliSum& target) {
  const Layout layout = common_layout(run, source, target);
  std::vector<Word> bits(layout.words());
  std::vector<Word> more(layout.words());
  layout.pack(support_of(run, source), bits.data());
  layout.pack(support_of(run, target), more.data());
  for (std::size_t w = 0; w < bits.size(); ++w) bits[w] |= more[w];
  const Support support(layout, bits);
  Plan plan{.end = program.size()};
  Support cone = support;
  for (std::size_t k = 0; (k = program.next_touching(k, cone)) < program.size(); ++k) {
    plan.steps.push_back(k);
    cone.pass_through(program[k]);
  }
  return {plan, std::make_shared<Stage>(program, plan, support, layout)};
}

}  // namespace

Kick::Kick(const Circuit& circuit, std::optional<std::size_t> max_memory) {
  Operations all = compile(
      circuit, {.reorder = false,
                .for_gradient = true,
                .holds_frame = true,
                .most_bytes = max_memory ? std::optional(*max_memory / 2 / kBytesOverProgram)
                                         : std::nullopt});
  Operations undoing;
  if (!all.empty() && all.back().tableau) {
    undoing.push_back({.kind = Operation::Kind::clifford, .tableau = all.back().inverse_tableau});
    all.pop_back();
  }
  const auto body = std::find_if(all.rbegin(), all.rend(), [](const Operation& operation) {
                      return operation.tableau != nullptr;
                    }).base();
  head_ = std::make_shared<Program>(Operations(all.begin(), body));
  body_ = std::make_shared<Program>(Operations(body, all.end()));
  undo_ = std::make_shared<Program>(std::move(undoing));
}

std::size_t Kick::bytes() const {
  std::size_t all = head_->bytes() + kBytesOverProgram * body_->bytes();
  for (const Operation& operation : body_->operations())
    all += operation.local ? 4 * operation.local->bytes() : 0;
  return all;
}

double Kick::share_of_budget() const {
  // Each term gets two rows with four doubles, and each program that runs first makes a copy.
  return 1.0 / (5 + (head_->size() > 0 ? 1 : 0) + (undo_->size() > 0 ? 1 : 0));
}

Complex Kick::overlap(Run& run, const PauliSum& op, double unit) const {
  const PauliSum source = run_exactly(run, op, head_);
  const PauliSum target = run_exactly(run, op, undo_);
  const PlannedStage planned = whole_stage(run, *body_, source, target);
  const Stage& stage = *planned.stage;
  const RowShape shape{stage.words, Numbers::two_complex};
  Router router(run);
  bool is_target = false;
  const Route route{.from = shape,
                    .edit = place_coefficients(stage.words, is_target),
                    .partition = &stage.partition,
                    .bins = router.bins_for(source.size() + target.size(), shape)};
  const auto write = [&] {
    write_share(router, source, stage.layout, 1 / unit);
    is_target = true;
    write_share(router, target, stage.layout, 1 / unit);
  };
  Bins bins = router.pass(route, write).bins;

  const BucketOverlap overlap(run.kernels(), *body_, planned.plan, stage);
  PerWorker<ExactComplexSum> parts(run);
  router.consume(bins, measure_bins(run, bins), stage.partition, {.from = shape},
                 [&](std::size_t worker, Bucket bucket) {
                   overlap.run(bucket, router.workspace(worker), router.sink(worker),
                               [&](Complex product) { parts[worker].add(product); });
                 });
  return total(run, parts);
}

}  // namespace paulium::engine
