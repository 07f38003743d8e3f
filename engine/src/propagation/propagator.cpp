#include "propagation/propagator.hpp"

#include <algorithm>
#include <numeric>

#include "paulium/transport/collectives.hpp"
#include "propagation/growth.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

// These decide where stages end. They read only counts over all ranks, so that the stages, and
// with them the error figures, are the same on any number of threads and ranks.

/// A coset may exceed its share by this many terms before the stage is split.
constexpr std::size_t kGiantCoset = std::size_t{1} << 16;
/// Past this many terms for each bin, the bins were made for a much smaller sum.
constexpr std::size_t kCrowdedBin = std::size_t{1} << 15;
/// A truncated sum this large has too many cosets for one term's growth to matter.
constexpr std::size_t kSurveyBelow = std::size_t{1} << 15;
/// Below this many terms, the shortcuts save nothing, and the error figures are gate by gate.
constexpr std::size_t kShortcutsFrom = 4096;

std::size_t count_gates(const Program& program, std::size_t begin, std::size_t end) {
  std::size_t gates = 0;
  for (std::size_t k = begin; k < end; ++k) gates += program[k].gates;
  return gates;
}

}  // namespace

Propagator::Propagator(Crew& crew, const Program& program, const SettledQubits* settled)
    : crew_(crew),
      run_(crew.run()),
      program_(program),
      settled_(settled),
      gates_(count_gates(program, 0, program.size())) {}

void Propagator::start(const PauliSum& op) {
  stage_ = Stage(Layout::canonical(qubits_in_use(run_, op)));
  accept(crew_.reroute(local_share(run_, op, layout(), op.is_real() ? 1 : 2), {.cut = true}));
  stage_ = Stage(program_, plan_stage(program_, 0, support_), support_, layout());
  rebin(census_.total);
}

void Propagator::run() {
  while (!finished()) {
    run_.report(gates_done_, gates_, census_.total);
    run_stage(fit_stage());
  }
  run_.report(gates_, gates_, census_.total);
}

/// Phase one of the exchange begins here: the ranks learn the size of every bin.
void Propagator::accept(Written written) {
  bins_ = std::move(written.bins);
  census_ = take_census(run_, bins_);
  transport::all_reduce(run_.comm(), written.support, transport::Reduction::bit_or);
  support_ = Support(layout(), written.support);
  run_.stats.peak_terms = std::max(run_.stats.peak_terms, census_.total);
}

/// Sorts this rank's terms into new bins for `stage_`, without sending any.
void Propagator::rebin(std::size_t expected_rows, bool cut) {
  basic_bins_ = basic_bin_count(expected_rows);
  const Route route{.cut = cut,
                    .partition = &stage_.partition,
                    .bins = crew_.bins_for(expected_rows, bins_.shape)};
  accept(crew_.reroute(bins_.take_all(), route));
}

void Propagator::shorten(std::size_t steps) {
  const PlanLimits limits{.steps = std::max<std::size_t>(steps, 1)};
  stage_ = Stage(program_, plan_stage(program_, stage_.plan.begin, support_, limits), support_,
                 layout());
  rebin(census_.total);
}

bool Propagator::has_giant_coset() const {
  const auto merged = static_cast<std::ptrdiff_t>(census_.rows.size() / basic_bins_);
  for (auto first = census_.rows.begin(); first != census_.rows.end(); first += merged) {
    const std::size_t rows = std::accumulate(first, first + merged, std::size_t{0});
    if (rows > kGiantCoset + 3 * census_.total / basic_bin_count(SIZE_MAX)) return true;
  }
  return false;
}

/// Shortens the stage until threads and ranks can share it. Returns about how many terms it makes.
std::size_t Propagator::fit_stage() {
  if (basic_bins_ < basic_bin_count(census_.total) && census_.total > basic_bins_ * kCrowdedBin) {
    rebin(census_.total);
  }
  while (stage_.steps.size() > 1 && has_giant_coset()) shorten(stage_.steps.size() / 2);

  std::size_t expected = 2 * census_.total;
  if (stage_.plan.commuting && (census_.total < kSurveyBelow || run_.options().threshold == 0)) {
    const Growth growth = survey_growth(run_, stage_, bins_, crew_.threshold(), kGiantCoset);
    if (growth.safe_steps < stage_.steps.size()) shorten(growth.safe_steps);
    // The bound is far above the truth where terms merge or are dropped.
    expected = std::max(expected, std::min(growth.terms[growth.safe_steps] / 4, 64 * kSurveyBelow));
  }
  return expected;
}

void Propagator::run_stage(std::size_t expected_rows) {
  const Support reach = support_after(program_, stage_.plan, support_);
  Stage next(program_, plan_stage(program_, stage_.plan.end, reach), reach, layout());
  const bool last = stage_.plan.end == program_.size();
  if (expected_rows >= kShortcutsFrom) {
    stage_.prune = run_.options().threshold > 0 && stage_.partition.dimension == stage_.steps.size();
    if (settled_ != nullptr) stage_.settled = settled_->mask(layout(), stage_.plan.end);
  }
  const Route route{.from = bins_.shape,
                    .stage = &stage_,
                    .partition = &next.partition,
                    .bins = last ? 1 : crew_.bins_for(expected_rows, bins_.shape)};
  const auto kernel = stage_.plan.commuting ? run_.kernels().run_commuting : run_.kernels().run_mixed;
  Written written =
      stage_.steps.empty()
          ? crew_.reroute(bins_.take_all(), route)
          : crew_.consume(bins_, census_, stage_.partition, route,
                          [&](Bucket bucket, Worker& worker) { kernel(stage_, bucket, worker); });
  ++run_.stats.stages;
  gates_done_ += count_gates(program_, stage_.plan.begin, stage_.plan.end);
  stage_ = std::move(next);
  basic_bins_ = basic_bin_count(expected_rows);
  accept(std::move(written));
}

}  // namespace paulium::engine
