#include "propagation/propagator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "files/program_notes.hpp"
#include "paulium/transport/collectives.hpp"
#include "propagation/growth.hpp"
#include "sums/sum_data.hpp"
#include "truncation/limits.hpp"

namespace paulium::engine {
namespace {

// These decide where stages end. They read only counts over all ranks, so that the stages, and
// with them the error figures and `max_terms`, are the same on any number of threads and ranks.

/// A coset may exceed its share by this many terms before the stage is split.
constexpr std::size_t kGiantCoset = std::size_t{1} << 16;
/// Past this many terms for each bin, the bins were made for a much smaller sum.
constexpr std::size_t kCrowdedBin = std::size_t{1} << 15;
/// A truncated sum this large has too many cosets for one term's growth to matter.
constexpr std::size_t kSurveyBelow = std::size_t{1} << 15;
/// Below this many terms, the shortcuts save nothing, and the error figures are gate by gate.
constexpr std::size_t kShortcutsFrom = 4096;
/// A stage ends early where it could make more than this many times `max_terms`.
constexpr std::size_t kMaxTermsMultiple = 8;

PlanLimits usual_limits(const Options& options) {
  constexpr std::size_t kGentleExtra = 8;
  return {.gentle_extra = options.threshold > 0 ? kGentleExtra : 0};
}

}  // namespace

Propagator::Propagator(Crew& crew, const State* target)
    : crew_(crew), run_(crew.run()), target_(run_.options().max_terms ? nullptr : target) {
  crew.watch_memory();
}

void Propagator::start(const PauliSum& op) {
  stage_ = Stage(Layout::canonical(qubits_in_use(run_, op)));
  const std::size_t values = differentiates_ ? 2 : op.data().terms->shape.values;
  const Route route{.from = {layout().words(), values}, .cut = true};
  accept(crew_.pass(route, [&] { write_share(crew_, op, layout()); }), false);
}

void Propagator::adopt(Layout layout, Terms terms) {
  stage_ = Stage(std::move(layout));
  const RowShape shape = terms.shape;
  Written written{{shape, std::vector<Blocks>(1)}, support_bits(run_, terms)};
  written.bins.blocks[0] = std::move(terms.blocks);
  accept(std::move(written), false);
}

void Propagator::differentiate(Slopes* slopes) {
  differentiates_ = true;
  slopes_ = slopes;
}

void Propagator::enter(std::shared_ptr<const Program> program) {
  planned_for_ = support_;
  plan_first_stage(std::move(program), census_.total);
}

void Propagator::plan_first_stage(std::shared_ptr<const Program> program,
                                  std::size_t expected_rows) {
  program_ = std::move(program);
  if (const auto* product =
          target_ != nullptr ? std::get_if<ProductState>(&target_->kind()) : nullptr) {
    settled_.emplace(*program_, *product);
  }
  stage_ = Stage(*program_, plan_stage(*program_, 0, planned_for_, usual_limits(run_.options())),
                 planned_for_, layout());
  rebin(expected_rows);
  // With no stage to run, this is the last chance to apply the limits.
  if (finished()) accept(crew_.reroute(bins_.take_all(), {}), true);
}

void Propagator::describe(Notes& notes) const {
  notes.put(gates_done_, binned_for_, planned_for_.words());
  put_program(notes, std::span(*program_).subspan(stage_.plan.begin));
}

void Propagator::restore(StoredSum sum, Notes& notes) {
  std::size_t expected_rows = 0;
  std::vector<Word> support;
  notes.get(gates_done_, expected_rows, support);
  planned_for_ = Support(std::move(support));
  stage_ = Stage(std::move(sum.layout));
  bins_ = {sum.terms.shape, std::vector<Blocks>(1)};
  bins_.blocks[0] = std::move(sum.terms.blocks);
  plan_first_stage(std::make_shared<Program>(get_program(notes)), expected_rows);
}

/// Phase one of the exchange begins here: the ranks learn the size of every bin.
void Propagator::accept(Written written, bool enforce) {
  if (enforce) enforce_limits(crew_, layout(), written);
  bins_ = std::move(written.bins);
  census_ = take_census(run_, bins_);
  transport::all_reduce(run_.comm(), written.support, transport::Reduction::bit_or);
  support_ = Support(layout(), written.support);
  run_.stats.peak_terms = std::max(run_.stats.peak_terms, census_.total);
}

/// Sorts this rank's terms into new bins for `stage_`, without sending any.
void Propagator::rebin(std::size_t expected_rows) {
  binned_for_ = expected_rows;
  const Route route{.partition = &stage_.partition,
                    .bins = crew_.bins_for(expected_rows, bins_.shape)};
  accept(crew_.reroute(bins_.take_all(), route), false);
}

void Propagator::shorten(PlanLimits limits, bool for_balance) {
  limits.steps = std::max<std::size_t>(limits.steps, 1);
  Stage shorter(*program_, plan_stage(*program_, stage_.plan.begin, support_, limits), support_,
                layout());
  // Fewer steps have smaller cosets, which the old bins still keep whole.
  const bool bins_hold = shorter.words == stage_.words &&
                         std::includes(stage_.plan.steps.begin(), stage_.plan.steps.end(),
                                       shorter.plan.steps.begin(), shorter.plan.steps.end());
  stage_ = std::move(shorter);
  if (for_balance || !bins_hold) rebin(census_.total);
}

bool Propagator::has_giant_coset() const {
  const auto merged =
      static_cast<std::ptrdiff_t>(census_.rows.size() / basic_bin_count(binned_for_));
  for (auto first = census_.rows.begin(); first != census_.rows.end(); first += merged) {
    const std::size_t rows = std::accumulate(first, first + merged, std::size_t{0});
    if (rows > kGiantCoset + 3 * census_.total / basic_bin_count(SIZE_MAX)) return true;
  }
  return false;
}

std::size_t Propagator::growth_limit() const {
  const std::size_t most = std::max(run_.options().max_terms.value_or(SIZE_MAX), census_.total);
  return std::min(most, SIZE_MAX / kMaxTermsMultiple) * kMaxTermsMultiple;
}

std::size_t Propagator::fit_layer() {
  const Options& options = run_.options();
  if (census_.total >= kSurveyBelow && options.threshold > 0 && !options.max_terms) return 0;
  const Growth growth = survey_growth(run_, stage_, bins_, crew_.threshold(), kGiantCoset);
  if (options.threshold == 0 && !options.max_terms && !options.max_memory && !settled_ &&
      slopes_ == nullptr) {
    require_room_for(growth, census_.total, bins_.shape, run_.comm());
  }
  std::size_t steps = growth.safe_steps;
  while (steps > 1 && growth.terms[steps] > growth_limit()) --steps;
  if (steps < stage_.steps.size()) shorten({.steps = steps}, steps == growth.safe_steps);
  // The bound is far above the truth where terms merge or are dropped.
  return std::min(growth.terms[steps] / 4, 64 * kSurveyBelow);
}

/// Shortens the stage until threads and ranks can share it, and `max_terms` allows it. Returns
/// about how many terms it makes.
std::size_t Propagator::fit_stage() {
  const std::size_t bins = basic_bin_count(binned_for_);
  if (bins < basic_bin_count(census_.total) && census_.total > bins * kCrowdedBin) {
    rebin(census_.total);
  }
  while (stage_.plan.branching > 1 && has_giant_coset()) {
    shorten({.steps = stage_.steps.size() / 2}, true);
  }
  const auto is_mixed = [&] { return stage_.plan.kind == Plan::Kind::mixed; };
  const std::size_t expected = is_mixed() ? 0 : fit_layer();
  const std::size_t dimension =
      std::bit_width(growth_limit() / std::max<std::size_t>(census_.total, 1) / 2);
  if (is_mixed() && stage_.plan.branching > 1 && stage_.partition.dimension > dimension) {
    shorten({.steps = stage_.steps.size(), .dimension = dimension, .layers = false}, false);
  }
  return std::max(expected, 2 * census_.total);
}

void Propagator::run_stage() {
  const Program& program = *program_;
  const std::size_t expected_rows = fit_stage();
  planned_for_ = support_after(program, stage_.plan, support_);
  Stage next(program,
             plan_stage(program, stage_.plan.end, planned_for_, usual_limits(run_.options())),
             planned_for_, layout());
  if (expected_rows >= kShortcutsFrom) {
    stage_.prune = run_.options().threshold > 0 && !differentiates_ &&
                   stage_.partition.dimension == stage_.plan.branching;
    // The kernel reads the mask before the tail has run, so the tail counts as still to come.
    const std::vector<std::size_t>& tail = stage_.plan.tail;
    if (settled_)
      stage_.settled = settled_->mask(layout(), tail.empty() ? stage_.plan.end : tail[0]);
  }
  stage_.differentiates = differentiates_;
  binned_for_ = stage_.plan.end == program.size() ? 0 : expected_rows;
  const Route route{.from = bins_.shape,
                    .stage = &stage_,
                    .partition = &next.partition,
                    .bins = crew_.bins_for(binned_for_, bins_.shape),
                    .slopes = slopes_};
  const auto kernel = run_.kernels().run_stage;
  Written written =
      stage_.steps.empty()
          ? crew_.reroute(bins_.take_all(), route)
          : crew_.consume(bins_, census_, stage_.partition, route,
                          [&](Bucket bucket, Worker& worker) { kernel(stage_, bucket, worker); });
  ++run_.stats.stages;
  for (std::size_t k = stage_.plan.begin; k < stage_.plan.end; ++k) gates_done_ += program[k].gates;
  stage_ = std::move(next);
  accept(std::move(written), true);
}

}  // namespace paulium::engine
