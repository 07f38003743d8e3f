#include "methods/propagation/propagator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "files/program_record.hpp"
#include "methods/propagation/growth.hpp"
#include "passes/limits.hpp"
#include "passes/term_function.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// A stage ends early where it could make more than this many times `max_terms`.
constexpr std::size_t kMaxTermsMultiple = 8;
/// Under other cuts between stages, a sum smaller than this may grow as if it had this many.
constexpr std::size_t kFreeTerms = 4096;
/// And with a threshold, the bound on growth is about this much above the truth.
constexpr std::size_t kBoundSlack = 4;
constexpr std::size_t kSmallAngleExtra = 8;
/// A coset in work takes about six times its rows, and may have three quarters of a thread's
/// budget.
constexpr std::size_t kBudgetOverCoset = 8;
/// Bins are never made for more terms than this on the word of a bound.
constexpr std::size_t kMostPredictedRows = std::size_t{1} << 21;

}  // namespace

Propagator::Propagator(Run& run, Truncation& truncation, CircuitTraits circuit, bool guards_memory)
    : run_(run),
      truncation_(truncation),
      qubits_(circuit.qubits),
      guard_(guards_memory && run.options().max_memory && run.spill() == nullptr
                 ? std::make_unique<MemoryGuard>(run, truncation)
                 : nullptr),
      router_(run, truncation, guard_.get()),
      kernels_(cpu_stage_runner(router_)) {
  if (circuit.has_inverse_noise) magnification_.emplace();
  if (!circuit.hides_qubits) return;
  if (run.options().rule || run.options().weight == Weight::majorana) {
    throw BadArgument(run.options().rule ? "rule" : "weight",
                      ": the circuit keeps results of measurements on hidden qubits, "
                      "which neither a rule nor the Majorana weight can judge");
  }
}

void Propagator::expect_later(const Program& program, std::size_t repeats) {
  later_gates_ += repeats * program.gates_before(program.size());
  if (magnification_ && run_.options().max_error) magnification_->expect_later(program, repeats);
}

void Propagator::forget_later_programs() {
  later_gates_ = 0;
  if (magnification_) magnification_->forget_later();
}

void Propagator::start(const PauliSum& op, std::optional<Numbers> numbers) {
  start(Layout::canonical(qubits_in_use(run_, op)),
        numbers.value_or(op.data().terms->shape.numbers),
        [&] { write_share(router_, op, stage_.layout); });
  if (magnification_) magnification_->start(qubits_in_use(run_, op));
}

void Propagator::start(Layout layout, Numbers numbers, const std::function<void()>& write) {
  stage_ = Stage(std::move(layout));
  if (magnification_) magnification_->start(stage_.layout.qubits());
  accept(router_.pass({.from = {stage_.words, numbers}, .uncut = &stage_.layout}, write));
}

void Propagator::adopt(RawSum sum) {
  stage_ = Stage(std::move(sum.layout));
  std::vector<Word> support = support_bits(run_, sum.terms);
  accept({Bins(std::move(sum.terms)), std::move(support)});
}

void Propagator::sum_derivatives(double grid, std::vector<Word>& sums) {
  derivative_grid_ = grid;
  derivatives_ = &sums;
}

void Propagator::enter(std::shared_ptr<const Program> program, Frozen frozen) {
  program_ = std::move(program);
  frozen_ = std::move(frozen);
  if (magnification_) magnification_->enter(*program_);
  planned_for_ = support_;
  plan_first_stage(sizes_.total);
  // With no stage to run, this is the last chance to apply the limits.
  if (finished()) accept_within_limits(router_.reroute(bins_.take_all(), {}));
}

void Propagator::describe(Snapshot& snapshot) const {
  snapshot.sums.push_back({{kMaxQubits}, stage_.layout, bins_.shape(), bins_.spans()});
  snapshot.record.put(gates_done_, binned_for_, planned_for_.words());
  put_program(snapshot.record, program_->operations().subspan(stage_.plan.begin));
  if (magnification_) magnification_->put(snapshot.record, stage_.plan.begin);
}

void Propagator::restore(RawSum sum, Record& record,
                         const std::function<Frozen(const Program&)>& frozen) {
  std::size_t expected_rows = 0;
  std::vector<Word> support;
  record.get(gates_done_, expected_rows, support);
  planned_for_ = Support(std::move(support));
  stage_ = Stage(std::move(sum.layout));
  bins_ = Bins(std::move(sum.terms));
  program_ = std::make_shared<Program>(get_program(record));
  if (magnification_) magnification_->get(record, *program_);
  if (frozen) frozen_ = frozen(*program_);
  plan_first_stage(expected_rows);
  if (!finished() || !guard_) return;
  // Fewer ranks may hold the sum now. The other limits have had their say.
  Written written = router_.reroute(bins_.take_all(), {});
  apply_max_memory(router_, truncation_, *guard_, written);
  guard_->end_stage();
  accept(std::move(written));
}

Stage Propagator::make_stage(std::size_t begin, const Support& support, PlanLimits limits) const {
  return {*program_,
          plan_stage(*program_, begin, support, limits),
          support,
          stage_.layout,
          truncation_.shortcuts().sight,
          truncation_.shortcuts().noise_merges};
}

PlanLimits Propagator::usual_limits() const {
  // Wider stages only pay on the SIMD kernels.
  const bool widens = truncation_.shortcuts().small_terms_vanish && runner_ == kernels_.get();
  return {.small_angle_extra = widens ? kSmallAngleExtra : 0};
}

void Propagator::plan_first_stage(std::size_t expected_rows) {
  stage_ = make_stage(0, planned_for_, usual_limits());
  rebin(expected_rows);
}

/// Phase one of the exchange begins here: the ranks learn the size of every bin.
Census Propagator::census_of(const Written& written) {
  return take_census(run_, written.bins, written.support, guard_ && guard_->needs_cut());
}

void Propagator::accept(Written written, std::optional<Census> census) {
  if (!census) census = census_of(written);
  bins_ = std::move(written.bins);
  sizes_ = std::move(census->sizes);
  support_ = Support(stage_.layout, census->support);
  run_.stats.peak_terms = std::max(run_.stats.peak_terms, sizes_.total);
}

/// Unless a limit cuts terms, one census serves them all.
void Propagator::accept_within_limits(Written written) {
  if (run_.options().rule) apply_user_rule(written);
  std::optional<Census> census;
  if (const auto most = truncation_.max_terms();
      most && census.emplace(census_of(written)).sizes.total > *most) {
    apply_max_terms(run_, truncation_, stage_.layout, written);
    census.reset();
  }
  const std::size_t to_come = later_gates_ + program_->gates_before(program_->size()) -
                              program_->gates_before(stage_.plan.begin);
  truncation_.share_done =
      to_come == 0 ? 1
                   : static_cast<double>(gates_done_) / static_cast<double>(gates_done_ + to_come);
  if (magnification_) truncation_.gain_to_come = std::exp(magnification_->from(stage_.plan.begin));
  // The way back of a gradient adds nothing to the error of its value.
  if (run_.options().max_error && derivatives_ == nullptr) {
    apply_max_error(run_, truncation_, stage_.layout, written);
    census.reset();
  }
  if (!census) census = census_of(written);
  if (census->short_of_memory) {
    apply_max_memory(router_, truncation_, *guard_, written);
    census.reset();
  }
  if (guard_) guard_->end_stage();
  accept(std::move(written), std::move(census));
}

void Propagator::apply_user_rule(Written& written) {
  const FunctionPass pass{
      .function = run_.options().rule,
      .name = "rule",
      .layout = stage_.layout,
      .qubits = qubits_,
      .changed = [&](const Word* /*row*/, double change) { truncation_.dropped.add(change); }};
  // Kernels count on every term being large enough, and the function may have shrunk some.
  const Route route{.uncut = &stage_.layout,
                    .draw = ~gates_done_,
                    .partition = &stage_.partition,
                    .bins = written.bins.count()};
  written = router_.reroute(pass(run_, written.bins.take_all()), route);
}

/// Sorts this rank's terms into new bins for `stage_`, without sending any.
void Propagator::rebin(std::size_t expected_rows) {
  binned_for_ = expected_rows;
  const Route route{.partition = &stage_.partition,
                    .bins = router_.bins_for(expected_rows, bins_.shape())};
  accept(router_.reroute(bins_.take_all(), route));
}

void Propagator::shorten(PlanLimits limits, bool for_balance) {
  limits.steps = std::max<std::size_t>(limits.steps, 1);
  Stage shorter = make_stage(stage_.plan.begin, support_, limits);
  // Fewer steps have smaller cosets, which the old bins still keep whole.
  const bool bins_hold = shorter.words == stage_.words &&
                         std::includes(stage_.plan.steps.begin(), stage_.plan.steps.end(),
                                       shorter.plan.steps.begin(), shorter.plan.steps.end());
  stage_ = std::move(shorter);
  if (for_balance || !bins_hold) rebin(sizes_.total);
}

bool Propagator::has_giant_coset() const {
  const std::size_t share = 3 * sizes_.total / basic_bin_count(SIZE_MAX);
  const auto merged =
      static_cast<std::ptrdiff_t>(sizes_.rows.size() / basic_bin_count(binned_for_));
  for (auto first = sizes_.rows.begin(); first != sizes_.rows.end(); first += merged) {
    const std::size_t rows = std::accumulate(first, first + merged, std::size_t{0});
    if (rows > size_switches.giant_coset.size + share) return size_switches.giant_coset.note();
  }
  return false;
}

bool Propagator::has_overfull_bin() const {
  // The stages may follow the ranks and the budget only where no result depends on them.
  const bool spills = run_.spill() != nullptr;
  if (truncation_.shortcuts().cuts_between_stages || !runner_->allows_any_stages()) return false;
  if (run_.comm().size() == 1 && !spills) return false;
  const std::size_t mean = sizes_.total / sizes_.rows.size();
  std::size_t room = SIZE_MAX;
  if (run_.comm().size() > 1) room = sizes_.total / run_.comm().size();
  if (spills) {
    room = std::min(room, mean + run_.options().max_memory.value() / router_.most_threads() /
                                     (kBudgetOverCoset * bins_.shape().bytes()));
  }
  const std::size_t fullest = *std::max_element(sizes_.rows.begin(), sizes_.rows.end());
  return fullest > room && size_switches.uneven_bin.reached_by(fullest - mean);
}

std::size_t Propagator::growth_limit() const {
  const Shortcuts& shortcuts = truncation_.shortcuts();
  const std::size_t slack = shortcuts.size_limits_growth ? kBoundSlack : 1;
  const std::size_t otherwise =
      shortcuts.cuts_between_stages ? slack * std::max(kFreeTerms, sizes_.total) : SIZE_MAX;
  const std::size_t most = std::max(truncation_.max_terms().value_or(otherwise), sizes_.total);
  return std::min(most, SIZE_MAX / kMaxTermsMultiple) * kMaxTermsMultiple;
}

std::size_t Propagator::fit_layer() {
  const Shortcuts& shortcuts = truncation_.shortcuts();
  const bool large = shortcuts.size_limits_growth && !truncation_.max_terms() &&
                     size_switches.unsurveyed_terms.reached_by(sizes_.total);
  if (large && !shortcuts.cuts_between_stages) return 0;
  const Growth growth = survey_growth(run_, stage_, bins_, truncation_.rule_for_growth(), large);
  if (shortcuts.drops_nothing && !frozen_ && derivatives_ == nullptr) {
    require_room_for(growth, sizes_.total, bins_.shape(), run_.comm());
  }
  std::size_t steps = growth.safe_steps;
  while (steps > 1 && growth.terms[steps] > growth_limit()) --steps;
  if (steps < stage_.steps.size()) shorten({.steps = steps}, steps == growth.safe_steps);
  // The bound is far above the truth where terms merge or are dropped.
  return std::min(growth.terms[steps] / 4, kMostPredictedRows);
}

/// Shortens the stage until threads and ranks can share it, and the cuts between stages allow it.
/// Returns about how many terms it makes.
std::size_t Propagator::fit_stage() {
  const std::size_t bins = basic_bin_count(binned_for_);
  if (bins < basic_bin_count(sizes_.total) &&
      sizes_.total > bins * size_switches.crowded_bin.size) {
    size_switches.crowded_bin.note();
    rebin(sizes_.total);
  }
  while (stage_.plan.branching > 1 && (has_giant_coset() || has_overfull_bin())) {
    shorten({.steps = stage_.steps.size() / 2}, true);
  }
  const auto is_mixed = [&] { return stage_.plan.kind == Plan::Kind::mixed; };
  const std::size_t expected = is_mixed() ? 0 : fit_layer();
  const std::size_t dimension =
      std::bit_width(growth_limit() / std::max<std::size_t>(sizes_.total, 1) / 2);
  if (is_mixed() && stage_.plan.branching > 1 && stage_.partition.dimension > dimension) {
    shorten({.steps = stage_.steps.size(), .dimension = dimension, .layers = false}, false);
  }
  return std::max(expected, 2 * sizes_.total);
}

void Propagator::allow_shortcuts() {
  const auto enlarges = [](const NoiseMap& noise) { return noise.gain > 1; };
  if (truncation_.shortcuts().small_terms_vanish &&
      std::none_of(stage_.noises.begin(), stage_.noises.end(), enlarges) &&
      !has_tangent(bins_.shape().numbers) && stage_.partition.dimension == stage_.plan.branching) {
    stage_.allow_dropping_doomed_cosets();
  }
  // The kernel reads the mask before the tail has run, so the tail counts as still to come.
  const std::vector<std::size_t>& tail = stage_.plan.tail;
  if (frozen_)
    stage_.frozen = frozen_->mask(stage_.layout, tail.empty() ? stage_.plan.end : tail[0]);
}

void Propagator::run_stage() {
  const std::size_t expected_rows = fit_stage();
  planned_for_ = support_after(*program_, stage_.plan, support_);
  Stage next = make_stage(stage_.plan.end, planned_for_, usual_limits());
  if (size_switches.shortcut_terms.reached_by(expected_rows)) allow_shortcuts();
  if (size_switches.tabulated_terms.reached_by(expected_rows / run_.comm().size())) {
    stage_.tabulate();
    next.partition.tabulate();
  }
  if (bins_.shape().numbers == Numbers::real &&
      size_switches.marked_terms.reached_by(expected_rows))
    stage_.tabulate_marks();
  stage_.derivative_grid = derivative_grid_;
  stage_.earlier_gates = gates_done_ - program_->gates_before(stage_.plan.begin);
  binned_for_ = stage_.plan.end == program_->size() ? 0 : expected_rows;
  Written written =
      runner_->run(bins_, {stage_, sizes_, next.partition, binned_for_, derivatives_});
  ++run_.stats.stages;
  if (magnification_) {
    truncation_.dropped.magnify_sum(
        std::exp(magnification_->between(stage_.plan.begin, stage_.plan.end)));
  }
  gates_done_ +=
      program_->gates_before(stage_.plan.end) - program_->gates_before(stage_.plan.begin);
  stage_ = std::move(next);
  accept_within_limits(std::move(written));
}

}  // namespace paulium::engine
