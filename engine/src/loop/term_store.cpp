#include "loop/term_store.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "passes/images.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {

TermStore::TermStore(Run& run, Truncation& truncation, std::size_t qubits, bool guards_memory)
    : run_(run),
      truncation_(truncation),
      qubits_(qubits),
      guard_(guards_memory && run.options().max_memory && run.spill() == nullptr
                 ? std::make_unique<MemoryGuard>(run, truncation)
                 : nullptr),
      router_(run, truncation, guard_.get()),
      cuts_(run, truncation),
      kernels_(cpu_stage_runner(router_)),
      device_(open_device(router_, truncation)) {}

void TermStore::fill(Layout layout, Numbers numbers, const std::function<void()>& write) {
  if (device_) device_->forget_terms();
  stage_ = std::make_shared<Stage>(std::move(layout));
  rows_ = router_.pass({.from = {stage_->words, numbers}, .uncut = &stage_->layout}, write);
  accept(take_census());
}

void TermStore::adopt(RawSum sum) {
  if (device_) device_->forget_terms();
  stage_ = std::make_shared<Stage>(std::move(sum.layout));
  rows_.support = support_bits(run_, sum.terms);
  rows_.bins = Bins(std::move(sum.terms));
  accept(take_census());
}

RawSum TermStore::take() {
  if (is_on_device()) {
    rows_ = device_->copy({.partition = &stage_->partition});
    device_->forget_terms();
  }
  return {layout(), rows_.bins.take_all()};
}

Complex TermStore::expectation(const State& state) {
  if (const auto* product = std::get_if<ProductState>(&state.kind()); product && is_on_device())
    return device_->expectation(layout(), *product);
  RawSum sum = take();
  const Complex value = evaluate(run_, sum.layout, sum.terms, state);
  rows_.bins = Bins(std::move(sum.terms));
  return value;
}

SumView TermStore::view() const {
  if (is_on_device()) viewed_ = device_->copy({.partition = &stage_->partition}).bins;
  const Bins& bins = is_on_device() ? viewed_ : rows_.bins;
  return {{kMaxQubits}, layout(), bins.shape(), bins.spans()};
}

RawSum TermStore::copy() const {
  return {layout(), packed_copy(run_, rows_.bins.spans(), shape())};
}

std::size_t TermStore::bytes_of_copy() const {
  return transport::reduced(run_.comm(), packed_bytes(rows_.bins.spans(), shape()),
                            transport::Reduction::max);
}

std::size_t TermStore::room_in_coset(bool centered) {
  // A coset in work takes about six times its rows, and may have three quarters of a thread's
  // budget. In the centered basis it takes twice that, and may grow fourfold.
  const std::size_t budget_over_coset = centered ? 64 : 8;
  if (!run_.options().max_memory) return SIZE_MAX;
  return run_.options().max_memory.value() / run_.most_threads() /
         (budget_over_coset * shape().bytes());
}

Growth TermStore::survey(double tangent_scale, bool thinned) {
  return survey_growth(run_, *stage_, rows_.bins, truncation_.rule_for_growth(), tangent_scale,
                       thinned);
}

TermSample TermStore::sample(std::size_t count) {
  const RowShape shape = this->shape();
  const Word last = size() <= count ? ~Word{0} : ~Word{0} / size() * count;
  const std::vector<RowSpan> rows = rows_.bins.spans();
  PerWorker<std::vector<Word>> parts(run_);
  run_.for_each_block(rows, [&](std::size_t worker, RowSpan span) {
    for_each_row(span, shape, [&](const Word* row) {
      Word hash = 1;
      for (std::size_t w = 0; w < shape.words; ++w) hash = mix(hash, row[w]);
      if (hash <= last) parts[worker].insert(parts[worker].end(), row, row + shape.stride());
    });
  });
  std::vector<Word> mine;
  parts.for_each([&](const auto& part) { mine.insert(mine.end(), part.begin(), part.end()); });
  return {layout(), transport::gathered(run_.comm(), mine), size()};
}

TangentCounts TermStore::count_tangents() {
  TangentCounts counts;
  const int most = counts.others.size() - 1;
  const Rule rule = truncation_.rule_by_size();
  const RowShape shape = this->shape();
  const std::vector<RowSpan> rows = rows_.bins.spans();
  PerWorker<std::array<std::size_t, counts.others.size()>> parts(run_);
  run_.for_each_block(rows, [&](std::size_t worker, RowSpan span) {
    for_each_row(span, shape, [&](const Word* row) {
      const double ratio = rule.in_thresholds(std::abs(as_double(row[shape.words + 1])));
      const int halvings = static_cast<int>(as_word(ratio) >> 52) - 1023;
      parts[worker][std::clamp(halvings, 0, most)] += rule.drops(size_of(row, shape)) ? 1 : 0;
    });
  });
  std::vector<std::size_t> all(counts.others.size());
  parts.for_each(
      [&](const auto& part) { std::ranges::transform(all, part, all.begin(), std::plus()); });
  transport::all_reduce(run_.comm(), all, transport::Reduction::sum);
  std::partial_sum(all.rbegin(), all.rend(), counts.others.rbegin());
  counts.values = size() - counts.others[0];
  return counts;
}

void TermStore::scale_tangents(double factor) {
  const std::size_t at = shape().words + 1;
  // Adding 0 turns a tangent of -0 into 0.
  filter(run_, rows_, [&](Word* row, Dropped& /*dropped*/) {
    return row[at] = as_word(factor * as_double(row[at]) + 0.0), true;
  });
  if (factor > 1) return;
  const std::size_t bins = rows_.bins.count();
  cut_again(rows_.bins.take_all(), bins, 0);
  accept(take_census());
}

/// Kernels count on every term being large enough.
void TermStore::cut_again(Terms terms, std::size_t bins, Word draw) {
  const Route route{
      .uncut = &layout(), .draw = draw, .partition = &stage_->partition, .bins = bins};
  rows_ = router_.reroute(std::move(terms), route);
}

void TermStore::sort_for(std::shared_ptr<const Stage> stage, std::size_t expected_rows) {
  stage_ = std::move(stage);
  binned_for_ = expected_rows;
  if (is_on_device()) return accept(take_census());
  const Route route{.partition = &stage_->partition,
                    .bins = router_.bins_for(expected_rows, shape())};
  rows_ = router_.reroute(rows_.bins.take_all(), route);
  accept(take_census());
}

void TermStore::spread_over_threads(std::size_t work) {
  if (rows_.bins.count() >= run_.most_threads() * run_.comm().size()) return;
  const std::size_t bins = std::min(router_.bins_for(work, shape()), std::bit_floor(size()));
  // Sorting takes about a sixth of a stage.
  if (bins <= 2 * rows_.bins.count()) return;
  rows_ = router_.reroute(rows_.bins.take_all(), {.partition = &stage_->partition, .bins = bins});
  accept(take_census());
}

void TermStore::fetch() {
  viewed_ = {};
  binned_for_ = size();
  rows_ = device_->copy(
      {.partition = &stage_->partition, .bins = router_.bins_for(size(), {stage_->words})});
  device_->forget_terms();
  accept(take_census());
}

bool TermStore::keep_on_device() {
  if (is_on_device() && !device_->may_hold(*stage_, shape().numbers, size())) fetch();
  return is_on_device();
}

bool TermStore::run_on_device(const StageTask& task, std::size_t expected_rows) {
  if (!device_) return false;
  viewed_ = {};
  const std::size_t work = std::max(size(), expected_rows / 2);
  if (!is_on_device() &&
      !(device_->may_hold(task.stage, shape().numbers, work) && device_->hold(rows_.bins)))
    return false;
  if (!device_->run_held(task)) return fetch(), false;
  ++run_.stats.stages;
  return true;
}

void TermStore::run(const StageTask& task, std::shared_ptr<const Stage> next,
                    std::size_t expected_rows) {
  binned_for_ = expected_rows;
  const bool in_batches = device_ && device_->may_run(task.stage, shape().numbers, size());
  rows_ = (in_batches ? device_.get() : runner_)
              ->run(rows_.bins, {task, sizes_, next->partition, expected_rows});
  stage_ = std::move(next);
  ++run_.stats.stages;
}

void TermStore::choose_images(Orbits& orbits, const Layer& layer) {
  const std::size_t rows = take_census().sizes.total;
  RawSum sum = take();
  const std::size_t bins = router_.bins_for(rows, sum.terms.shape);
  rows_ = write_images(router_, orbits, &layer, std::move(sum), bins);
  stage_ = std::make_shared<Stage>(orbits.layout());
  Census census = take_census();
  sizes_ = std::move(census.sizes);
  support_ = Support(layout(), census.support);
  support_.for_each_qubit([&](Qubit qubit) { orbits.note_reach(qubit, 1); });
}

void TermStore::merge(std::shared_ptr<const Stage> next, std::size_t expected_rows) {
  const Route route{.from = shape(),
                    .uncut = &layout(),
                    .partition = &next->partition,
                    .bins = router_.bins_for(binned_for_ = expected_rows, shape())};
  rows_ = router_.consume(
      rows_.bins, sizes_, stage_->partition, route, [&](std::size_t worker, Bucket bucket) {
        run_.kernels().merge_unordered(bucket, router_.workspace(worker), router_.sink(worker));
      });
  stage_ = std::move(next);
}

void TermStore::settle(std::size_t gates) {
  if (run_.options().rule) {
    const std::size_t bins = rows_.bins.count();
    cut_again(cuts_.apply_user_rule(rows_.bins.take_all(), layout(), qubits_), bins, ~gates);
  }
  // Unless a limit cuts terms, one census serves them all.
  Census census = take_census();
  if (cuts_.apply_limits(rows_, layout(), census.sizes.total)) census = take_census();
  if (census.short_of_memory) return fit_memory();
  if (guard_) guard_->end_stage();
  accept(std::move(census));
}

void TermStore::fit_memory() {
  if (!guard_) return;
  const double share = guard_->share_that_fits([&] { router_.free_workspaces(); });
  const double needed = threshold_to_keep(run_, share, rows_.bins.spans(), shape());
  // A rank may have raised its own within the stage.
  const double threshold = transport::reduced(
      run_.comm(), std::max(needed, truncation_.threshold()), transport::Reduction::max);
  if (threshold > truncation_.threshold()) run_.stats.memory_limited = true;
  truncation_.raise_threshold(threshold);
  if (run_.stats.memory_limited) cuts_.apply(truncation_.rule_by_size(), shape(), rows_);
  cuts_.settle();
  guard_->end_stage();
  accept(take_census());
}

/// Phase one of the exchange begins here: the ranks learn the size of every bin.
Census TermStore::take_census() {
  if (is_on_device()) return device_->census(stage_->words);
  return engine::take_census(run_, rows_.bins, rows_.support, guard_ && guard_->needs_cut());
}

void TermStore::accept(Census census) {
  sizes_ = std::move(census.sizes);
  support_ = Support(layout(), census.support);
  run_.stats.peak_terms = std::max(run_.stats.peak_terms, sizes_.total);
}

}  // namespace paulium::engine
