#include "loop/stage_loop.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "files/saved_program.hpp"
#include "loop/stage_size.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kSmallAngleExtra = 8;
/// Bins are never made for more terms than this on the word of a bound.
constexpr std::size_t kMostPredictedRows = std::size_t{1} << 21;
constexpr std::size_t kMostCachedBytes = std::size_t{16} << 20;

}  // namespace

void check_hidden_qubits(bool are_used, const Options& options) {
  if (!are_used || !(options.rule || options.weight == Weight::majorana)) return;
  throw BadArgument(options.rule ? "rule" : "weight",
                    ": the circuit keeps results of measurements on hidden qubits, "
                    "which neither a rule nor the Majorana weight can judge");
}

StageLoop::StageLoop(Run& run, Truncation& truncation, CircuitTraits circuit, bool guards_memory)
    : run_(run),
      truncation_(truncation),
      terms_(run, truncation, circuit.qubits, guards_memory),
      follows_machine_(!circuit.ignores_ranks),
      qubits_(circuit.qubits),
      stages_(std::min(kMostCachedBytes, run.options().max_memory.value_or(SIZE_MAX) / 64)) {
  if (circuit.has_inverse_noise) magnification_.emplace();
  check_hidden_qubits(circuit.hides_qubits, run.options());
}

void StageLoop::start(PauliSum op, std::optional<Numbers> numbers) {
  const std::vector<Qubit> qubits = qubits_in_use(run_, op);
  start(Layout::canonical(qubits), numbers.value_or(op.data().terms->shape.numbers),
        [&] { hand_over(terms_.router(), std::exchange(op, {}), terms_.layout()); });
  if (!magnification_) return;
  // An image may lie anywhere.
  magnification_->start(orbits_ != nullptr ? Layout::identity(orbits_->symmetry().qubits()).qubits()
                                           : std::span(qubits));
}

void StageLoop::start(Layout layout, Numbers numbers, const std::function<void()>& write) {
  gates_done_ = 0;
  tangent_scale_ = 1;
  if (magnification_) magnification_->start(layout.qubits());
  terms_.fill(std::move(layout), numbers, write);
}

void StageLoop::go_on(RawSum sum, std::size_t gates_done) {
  gates_done_ = gates_done;
  // What was dropped before may lie anywhere.
  if (magnification_) magnification_->start(Layout::identity(qubits_).qubits());
  terms_.adopt(std::move(sum));
}

void StageLoop::expect_later(const Program& program, std::size_t repeats) {
  later_gates_ += repeats * program.gates_before(program.size());
  if (magnification_ && run_.options().max_error) magnification_->expect_later(program, repeats);
}

void StageLoop::forget_later_programs() {
  later_gates_ = 0;
  if (magnification_) magnification_->forget_later();
}

void StageLoop::enter_at(std::shared_ptr<const Program> program, std::size_t position,
                         Frozen frozen, const Reach* reach) {
  program_ = std::move(program);
  reach_ = reach;
  fitted_.reset();
  frozen_ = std::move(frozen);
  if (magnification_) magnification_->enter(*program_);
  planned_for_ = terms_.support();
  limit_steps(position);
  next_ = plan(position, terms_.size());
  terms_.sort_for(next_.stage, terms_.size());
  // With no stage to run, this is the last chance to apply the limits.
  if (finished()) settle();
}

const FittedStage& StageLoop::fit() {
  if (fitted_) return *fitted_;
  const std::size_t expected_rows = fit_stage();
  if (const StageSettings wanted = settings_for(expected_rows); next_.stage->lacks_tables(wanted))
    next_.stage = std::make_shared<Stage>(next_.stage->with_tables(wanted));
  return fitted_.emplace(FittedStage{next_, task_for(expected_rows), expected_rows});
}

bool StageLoop::run_on_device() {
  const FittedStage& stage = fit();
  const bool was_there = terms_.is_on_device();
  if (terms_.run_on_device(stage.task, stage.expected_rows)) return true;
  // It has outgrown the device, and was not fitted to the host.
  if (was_there) fitted_.reset();
  return false;
}

void StageLoop::run_stage() {
  const bool has_run = run_on_device();
  fit();
  const FittedStage now = std::move(*fitted_);
  fitted_.reset();
  if (now.plan.kind == Plan::Kind::centered && !now.plan.steps.empty())
    truncation_.norm = now.stage->transfers.back().norm;
  if (now.plan.merges) {
    if (!has_run && now.plan.steps.size() + now.plan.tail.size() > 0)
      terms_.run(now.task, std::make_shared<Stage>(now.stage->layout), 0);
    terms_.choose_images(*orbits_, *(*program_)[now.plan.end - 1].layer);
  }
  // Where images lie is known only once they have been chosen.
  planned_for_ =
      now.plan.merges ? terms_.support() : support_after(*program_, now.plan, terms_.support());
  const std::size_t rows = now.plan.end == program_->size() ? 0
                           : now.plan.merges                ? terms_.size()
                                                            : now.expected_rows;
  limit_steps(now.plan.end);
  next_ = plan(now.plan.end, rows);
  if (now.plan.merges) {
    terms_.merge(next_.stage, rows);
  } else if (has_run) {
    terms_.sort_for(next_.stage, rows);
  } else {
    terms_.run(now.task, next_.stage, rows);
  }

  gates_done_ += program_->gates_before(now.plan.end) - program_->gates_before(now.plan.begin);
  if (magnification_)
    truncation_.dropped.magnify_sum(
        std::exp(magnification_->between(now.plan.begin, now.plan.end)));
  settle();
}

void StageLoop::settle() {
  const std::size_t to_come = later_gates_ + program_->gates_before(program_->size()) -
                              program_->gates_before(next_.plan.begin);
  truncation_.share_done =
      to_come == 0 ? 1
                   : static_cast<double>(gates_done_) / static_cast<double>(gates_done_ + to_come);
  if (magnification_) truncation_.gain_to_come = std::exp(magnification_->from(next_.plan.begin));
  terms_.settle(gates_done_);
  if (program_->is_centered()) truncation_.carry_cut(terms_.size());
}

StageSettings StageLoop::settings_for(std::size_t rows) const {
  return {.reads = truncation_.shortcuts().reads,
          .noise_merges = truncation_.shortcuts().noise_merges,
          .tabulated = speed_switches.tabulated_terms.reached_by(rows / run_.comm().size()),
          .marked = terms_.runs_simd_kernels() && speed_switches.marked_terms.reached_by(rows)};
}

void StageLoop::limit_steps(std::size_t begin) {
  constexpr std::size_t kSampledTerms = 1024;
  most_steps_ = SIZE_MAX;
  if (!program_->is_centered()) return;
  // The stages may follow the budget, or an older sample, only where no result depends on them.
  const bool decides = truncation_.shortcuts().cuts_between_stages;
  if (decides || !sample_.stands_for(terms_.size())) sample_ = terms_.sample(kSampledTerms);
  ++sample_.uses;
  most_steps_ =
      centered_steps(*program_, begin, planned_for_, sample_, truncation_,
                     decides ? SIZE_MAX : terms_.room_in_coset(true), !decides && suits_threads());
}

/// For about this many terms, within `planned_for_`.
PlannedStage StageLoop::plan(std::size_t begin, std::size_t rows) {
  // Wider stages only pay on the SIMD kernels.
  const bool widens = truncation_.shortcuts().small_terms_vanish && terms_.runs_simd_kernels();
  PlanLimits limits{.branching = std::min(horizon_for(rows), most_steps_),
                    .small_angle_extra = widens ? kSmallAngleExtra : 0};
  if (differentiates()) limits.mixed_steps = method_switches.logged_steps.size;
  return stages_.get(program_, begin, planned_for_, terms_.layout(), limits, settings_for(rows));
}

void StageLoop::shorten(PlanLimits limits, bool for_balance) {
  limits.steps = std::max<std::size_t>(limits.steps, 1);
  if (differentiates()) limits.mixed_steps = method_switches.logged_steps.size;
  PlannedStage shorter = stages_.get(program_, next_.plan.begin, terms_.support(), terms_.layout(),
                                     limits, settings_for(terms_.size()));
  // Fewer steps have smaller cosets, which the old bins still keep whole.
  const bool bins_hold = shorter.stage->words == next_.stage->words &&
                         std::ranges::includes(next_.plan.steps, shorter.plan.steps);
  next_ = std::move(shorter);
  if (for_balance || !bins_hold) return terms_.sort_for(next_.stage, terms_.size());
  terms_.wait_for(next_.stage);
}

/// Few threads lose less by waiting than shorter stages would cost.
bool StageLoop::suits_threads() {
  constexpr std::size_t kFewThreads = 4;
  return follows_machine_ && run_.most_threads() > kFewThreads;
}

bool StageLoop::is_unbalanced() {
  if (has_giant_coset(terms_.sizes(), terms_.binned_for())) return true;
  // The stages may follow the machine only where no result depends on them. In a recording they set
  // the order in which a replay adds, and in a gradient which strings the way back keeps to.
  if (truncation_.shortcuts().cuts_between_stages || !terms_.runs_simd_kernels() ||
      differentiates())
    return false;
  const std::size_t ranks = follows_machine_ ? run_.comm().size() : 1;
  std::size_t room =
      run_.spill() != nullptr ? terms_.room_in_coset(program_->is_centered()) : SIZE_MAX;
  if (suits_threads() && !program_->is_centered())
    room = std::min(room, room_for_thread(terms_.size(), ranks * run_.most_threads()));
  return has_overfull_bin(terms_.sizes(), ranks, room);
}

/// Shortens the stage until threads and ranks can share it, and the cuts between stages allow it.
/// Returns about how many terms it makes.
std::size_t StageLoop::fit_stage() {
  // A device forms no cosets, so any stage suits it.
  if (terms_.keep_on_device()) return 2 * terms_.size();
  if (are_crowded(terms_.sizes(), terms_.binned_for())) terms_.sort_for(next_.stage, terms_.size());
  while (next_.plan.branching > 1 && is_unbalanced())
    shorten({.steps = next_.plan.steps.size() / 2}, true);
  const auto is_mixed = [&] { return next_.plan.kind == Plan::Kind::mixed; };
  if (differentiates() && is_mixed())
    method_switches.logged_steps.reached_by(next_.plan.steps.size());
  const std::size_t expected = is_mixed() || program_->is_centered() ? 0 : fit_layer();
  const std::size_t dimension = std::bit_width(growth_limit(truncation_, terms_.size()) /
                                               std::max<std::size_t>(terms_.size(), 1) / 2);
  if (is_mixed() && next_.plan.branching > 1 && next_.stage->partition.dimension > dimension)
    shorten({.steps = next_.plan.steps.size(), .dimension = dimension, .layers = false}, false);
  // Few terms can be much work, in a layer that multiplies them or in a long stage of another kind.
  constexpr std::size_t kStepsLikeALayer = 16;
  const std::size_t layers =
      is_mixed() || program_->is_centered() ? 1 + next_.plan.branching / kStepsLikeALayer : 1;
  if (!next_.plan.steps.empty())
    terms_.spread_over_threads(std::max(expected / 2, terms_.size() * layers));
  return std::max(expected, 2 * terms_.size());
}

std::size_t StageLoop::fit_layer() {
  const Shortcuts& shortcuts = truncation_.shortcuts();
  const bool large = shortcuts.size_limits_growth && !truncation_.max_terms() &&
                     method_switches.unsurveyed_terms.reached_by(terms_.size());
  if (large && !shortcuts.cuts_between_stages) return 0;
  const Growth growth = terms_.survey(tangent_scale_, large);
  if (shortcuts.drops_nothing && !frozen_)
    require_room_for(growth, terms_.size(), terms_.shape(), run_.comm());
  std::size_t steps = growth.safe_steps;
  while (steps > 1 && growth.terms[steps] > growth_limit(truncation_, terms_.size())) --steps;
  if (steps < next_.plan.steps.size()) shorten({.steps = steps}, steps == growth.safe_steps);
  // The bound is far above the truth where terms merge or are dropped.
  return std::min(growth.terms[steps] / 4, kMostPredictedRows);
}

StageTask StageLoop::task_for(std::size_t expected_rows) const {
  const auto& [plan, stage] = next_;
  StageTask task{.stage = *stage, .earlier_gates = gates_done_, .tangent_scale = tangent_scale_};
  if (reach_ != nullptr) reach_->add_to(task, *program_, plan);
  if (!method_switches.shortcut_terms.reached_by(expected_rows)) return task;
  if (truncation_.shortcuts().small_terms_vanish && !differentiates())
    task.most_gain = stage->gain_bounds();
  // The kernel reads the mask before the tail has run, so the tail counts as still to come.
  if (frozen_)
    task.frozen = frozen_->mask(stage->layout, plan.tail.empty() ? plan.end : plan.tail[0]);
  return task;
}

void StageLoop::set_tangent_scale(double scale) {
  if (scale != tangent_scale_) terms_.scale_tangents(scale / std::exchange(tangent_scale_, scale));
}

void StageLoop::go_to(const Place& place, RawSum sum) {
  gates_done_ = place.gates_done;
  planned_for_ = place.planned_for;
  tangent_scale_ = place.tangent_scale;
  most_steps_ = place.most_steps;
  fitted_.reset();
  terms_.adopt(std::move(sum));
  next_ = plan(place.position, place.binned_for);
  terms_.sort_for(next_.stage, place.binned_for);
}

void StageLoop::describe(Snapshot& snapshot) const {
  snapshot.sums.push_back(terms_.view());
  snapshot.stream.put(gates_done_, terms_.binned_for(), planned_for_.words());
  put_program(snapshot.stream, program_->operations().subspan(next_.plan.begin));
  if (magnification_) magnification_->put(snapshot.stream, next_.plan.begin);
}

void StageLoop::restore(RawSum sum, WordStream& stream,
                        const std::function<Frozen(const Program&)>& frozen) {
  Place place;
  std::vector<Word> support;
  stream.get(place.gates_done, place.binned_for, support);
  place.planned_for = Support(std::move(support));
  program_ = std::make_shared<Program>(get_program(stream));
  if (magnification_) magnification_->get(stream, *program_);
  if (frozen) frozen_ = frozen(*program_);
  go_to(place, std::move(sum));
  // Fewer ranks may hold the sum now. The other limits have had their say.
  if (finished()) terms_.fit_memory();
}

void StageLoop::describe_place(Snapshot& snapshot) const {
  snapshot.sums.push_back(terms_.view());
  snapshot.stream.put(next_.plan.begin, gates_done_, terms_.binned_for(), planned_for_.words(),
                      most_steps_, truncation_.carried_cut);
  if (magnification_) magnification_->put(snapshot.stream, 0);
  if (orbits_ != nullptr) snapshot.stream.put(orbits_->layout().qubits(), run_.stats.wrapped);
}

void StageLoop::restore_in(std::shared_ptr<const Program> program, RawSum sum, WordStream& stream,
                           Frozen frozen) {
  Place place;
  std::vector<Word> support;
  stream.get(place.position, place.gates_done, place.binned_for, support, place.most_steps,
             truncation_.carried_cut);
  if (place.position > program->size() || place.most_steps == 0) WordStream::refuse();
  place.planned_for = Support(std::move(support));
  program_ = std::move(program);
  frozen_ = std::move(frozen);
  if (magnification_) magnification_->get(stream, *program_);
  if (orbits_ != nullptr) {
    std::vector<Qubit> qubits;
    stream.get(qubits, run_.stats.wrapped);
    std::erase(qubits, Layout::kFree);
    if (qubits.empty() || std::ranges::max(qubits) >= orbits_->symmetry().qubits())
      WordStream::refuse();
    orbits_->include(qubits);
  }
  go_to(place, std::move(sum));
}

}  // namespace paulium::engine
