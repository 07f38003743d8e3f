// The forward sweep propagates the operator, and keeps it as it was before each stage. Each string
// of the result then gets its worth, which is its own expectation value. The way back takes the
// worths through the stages, where they meet the true coefficients from before each rotation.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "methods/calls.hpp"
#include "methods/gradient/pull_back.hpp"
#include "methods/gradient/tangents.hpp"
#include "methods/gradient/waypoints.hpp"
#include "methods/job.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Derivatives are summed in fixed point, and lose a bit for each doubling that noise could cause.
constexpr double kMostDoublings = 20;
/// The bound circuit, its program, and the copy from which the reach is found.
constexpr std::size_t kCopiesOfProgram = 3;
/// Of `max_memory`, for the operator in work. Most of the rest is for the waypoints.
constexpr double kShareOfOperator = 0.5;
/// In thresholds. A term and its worth add about their product to the value.
constexpr double kLeastWorth = 0x1p-8;
constexpr std::string_view kWayBack = "the gradient's way back";

/// See `PullBack::grid`. No coefficient exceeds the input's 1-norm, and no worth exceeds 1 by much,
/// unless inverse noise enlarges them.
double grid_for(double one_norm, double log_gain) {
  const double doublings = std::ceil(log_gain / std::numbers::ln2);
  if (doublings > kMostDoublings) {
    throw std::invalid_argument(
        "gradient: the negative rates could enlarge a term over a million times, which would leave "
        "too few digits in the derivatives: use surrogate");
  }
  return std::ldexp(1.5, one_norm > 0 ? std::ilogb(one_norm) + 4 + static_cast<int>(doublings) : 0);
}

SweepPlan sweep_of(Run& run, const Circuit& circuit, const State& state, double scale) {
  CompileSettings settings = compile_settings(run.options());
  settings.for_gradient = true;
  if (settings.most_bytes) *settings.most_bytes /= kCopiesOfProgram;
  Operations program = compile(circuit, settings);
  run.memory.set_aside(kCopiesOfProgram * bytes_of(program));
  return plan_sweep(std::move(program), state, run.options(), scale);
}

Options with_threshold_share(Options options, double share) {
  options.threshold *= share;
  return options;
}

class GradientJob final : public Job {
 public:
  /// It refers to all four.
  GradientJob(Run& run, const PauliSum& op, const Circuit& circuit, const State& state)
      : run_(run),
        op_(op),
        circuit_(circuit),
        state_(state),
        sizes_(sizes_of(run, op)),
        sweep_(sweep_of(run, circuit, state, sizes_.typical)),
        frozen_(CompiledCircuit(circuit, run.options(), &state).frozen_qubits_in(*sweep_.program)),
        truncation_(with_threshold_share(run.options(), sweep_.threshold_share)),
        waypoints_(run),
        back_(run, *sweep_.program, traits_of(circuit), settings_for_way_back()) {
    truncation_.expect_sizes_up_to(sizes_.largest);
    run_.memory.give_terms(kShareOfOperator);
  }

  Gradient complete(Word digest) {
    run_job(*this, run_, truncation_, digest);
    result_.gradient = back_.derivatives();
    run_.stats.suggested_threshold =
        SmallAngles(circuit_).suggest_threshold(
            sizes_.largest, with_threshold_share(run_.options(), sweep_.threshold_share),
            result_.error_bound) /
        sweep_.threshold_share;
    check_budget(run_, result_.error_bound);
    result_.stats = run_.final_stats();
    return std::move(result_);
  }

 private:
  WayBack::Settings settings_for_way_back() {
    const auto is_rotation = [](const Gate& gate) { return gate.kind == GateKind::rotation; };
    return {
        .angles = static_cast<std::size_t>(std::ranges::count_if(circuit_.gates(), is_rotation)),
        .least = kLeastWorth * run_.options().threshold * sweep_.threshold_share,
        .grid = grid_for(sizes_.sum, magnifies(circuit_)
                                         ? log_gain(*sweep_.program, qubits_in_use(run_, op_))
                                         : 0)};
  }

  unsigned revision() const override { return 2; }
  bool is_backward() const { return worths_at_ != kForward; }
  bool finished() const override { return worths_at_ == 0; }

  /// Only the first sweep may raise the threshold. Later ones must repeat it.
  void make_propagator() {
    loop_.emplace(run_, truncation_, traits_of(circuit_), /*guards_memory=*/!is_backward());
    run_.memory.refuse_growth(is_backward() ? kWayBack : "");
    has_entered_ = false;
  }

  void start() override {
    make_propagator();
    first_threshold_ = truncation_.threshold();
    start_from_input();
  }

  void start_from_input() {
    truncation_.dropped = {};
    loop_->start(op_, Numbers::forward);
    loop_->enter(sweep_.program, frozen_, sweep_.reach ? &*sweep_.reach : nullptr);
    has_entered_ = true;
    index_ = 0;
  }

  void start_from(Waypoint waypoint) {
    if (!has_entered_) start_from_input();
    truncation_.dropped = {run_.comm().rank() == 0 ? waypoint.spent : 0, 0};
    loop_->go_to(waypoint.place, std::move(waypoint.sum));
    index_ = waypoint.index;
  }

  void step() override {
    report();
    if (!is_backward()) {
      if (!loop_->finished()) advance();
      if (loop_->finished()) turn_round();
    } else if (index_) {
      advance();
    } else if (waypoints_.all().empty()) {
      start_from_input();
      advance();
    } else if (Waypoint last = waypoints_.pop(); last.stage && last.stage->plan.end == worths_at_) {
      pull(*last.stage, std::move(last.sum.terms));
    } else {
      start_from(std::move(last));
      advance();
    }
  }

  Waypoint here() const {
    return {.index = *index_,
            .place = loop_->place(),
            .spent = run_.options().max_error ? dropped_on_all_ranks(run_, truncation_).sum() : 0};
  }

  /// Runs the next stage, or if the worths wait at its end, takes them through it.
  void advance() {
    TermStore& terms = loop_->terms();
    Waypoint waypoint = here();
    waypoint.bytes = terms.bytes_of_copy() + loop_->bytes_of_stage();
    const std::size_t taken = is_backward() ? on_fullest_rank(back_.worths().terms) : 0;
    const bool kept = waypoints_.make_room(*index_, waypoint.bytes, taken);
    if (kept) waypoint.sum = terms.copy();
    const FittedStage& next = loop_->fit();
    if (next.plan.end > worths_at_)
      throw std::logic_error("a gradient's sweep did not repeat itself");
    if (next.plan.end == worths_at_) {
      index_.reset();
      waypoint = {};
      return pull(next, terms.take().terms);
    }
    if (kept) {
      waypoint.stage = std::make_shared<FittedStage>(next);
      waypoints_.push(std::move(waypoint));
    }
    loop_->run_stage();
    ration_tangents(*loop_, sweep_);
    ++*index_;
  }

  std::size_t on_fullest_rank(const Terms& terms) const {
    return transport::reduced(run_.comm(), terms.size() * terms.shape.bytes(),
                              transport::Reduction::max);
  }

  void turn_round() {
    if (truncation_.threshold() > first_threshold_) {
      // `max_memory` has raised it on the way, so these stages could not be run again.
      while (!waypoints_.all().empty()) waypoints_.pop();
      return start();
    }
    const Outcome outcome = outcome_of(run_, truncation_);
    result_ = {outcome, back_.start(loop_->terms().take(), state_)};
    worths_at_ = sweep_.program->size();
    index_.reset();
    if (run_.options().max_memory) make_propagator();
  }

  void pull(const FittedStage& stage, Terms before) {
    back_.pull(loop_->terms().router(), stage, std::move(before));
    worths_at_ = stage.plan.begin;
  }

  void report() {
    const std::size_t gates = circuit_.size();
    run_.report(
        is_backward() ? 2 * gates - sweep_.program->gates_before(worths_at_) : loop_->gates_done(),
        2 * gates, loop_->terms().size());
  }
  void report_end() override { report(); }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    snapshot.stream.put(worths_at_, first_threshold_, result_.value, result_.error_bound,
                        result_.discarded_norm, back_.sums(), index_.has_value());
    snapshot.sums.push_back(view_of(back_.worths()));
    const auto add = [&](const Waypoint& waypoint, SumView sum) {
      const StageLoop::Place& place = waypoint.place;
      snapshot.stream.put(waypoint.index, place.position, place.gates_done, place.binned_for,
                          place.planned_for.words(), place.tangent_scale, waypoint.spent);
      snapshot.sums.push_back(std::move(sum));
    };
    for (const Waypoint& kept : waypoints_.all()) {
      if (!finished()) add(kept, view_of(kept.sum));
    }
    if (index_) add(here(), loop_->terms().view());
    return snapshot;
  }

  void restore(Archive& saved) override {
    std::vector<Word> sums;
    bool under_way = false;
    saved.stream.get(worths_at_, first_threshold_, result_.value, result_.error_bound,
                     result_.discarded_norm, sums, under_way);
    if (is_backward() ? worths_at_ > sweep_.program->size() : !under_way) WordStream::refuse();
    for (LoadedSum& sum : saved.sums) sum.terms.shape.numbers = Numbers::forward;
    back_.restore(std::move(saved.sums[0]), std::move(sums));
    for (LoadedSum& sum : std::span(saved.sums).subspan(1)) {
      Waypoint kept{.bytes = on_fullest_rank(sum.terms) + kBlockBytes};
      std::vector<Word> support;
      saved.stream.get(kept.index, kept.place.position, kept.place.gates_done,
                       kept.place.binned_for, support, kept.place.tangent_scale, kept.spent);
      if (kept.place.position > sweep_.program->size()) WordStream::refuse();
      kept.place.planned_for = Support(std::move(support));
      kept.sum = std::move(sum);
      waypoints_.push(std::move(kept));
    }
    make_propagator();
    const Dropped so_far = truncation_.dropped;
    if (under_way) start_from(waypoints_.pop());
    truncation_.dropped = so_far;
    run_.stats.resumed_from_gate =
        is_backward() ? 2 * circuit_.size() - sweep_.program->gates_before(worths_at_)
                      : loop_->gates_done();
  }

  static constexpr std::size_t kForward = SIZE_MAX;

  Run& run_;
  const PauliSum& op_;
  const Circuit& circuit_;
  const State& state_;
  const Sizes sizes_;
  const SweepPlan sweep_;
  const StageLoop::Frozen frozen_;
  Truncation truncation_;
  Waypoints waypoints_;
  WayBack back_;

  std::optional<StageLoop> loop_;
  bool has_entered_ = false;
  /// While the loop holds the operator: how many stages that has passed.
  std::optional<std::size_t> index_;
  /// At the start of the first sweep.
  double first_threshold_ = 0;
  /// The place in the program that the way back has come to.
  std::size_t worths_at_ = kForward;
  Gradient result_;
};

}  // namespace

Gradient gradient(const PauliSum& op, const Circuit& circuit, const State& state,
                  const Values& parameters, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("gradient", options);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    require_room_for_copy(circuit, options);
    const Circuit bound = circuit.bind(parameters);
    const PauliSum real = as_hermitian(op, "op");
    Run run(options, comm);
    if (comm.size() > 1) Agreement(run, "gradient").add("circuits", circuit).check();
    const Word digest = Agreement(run, "gradient")
                            .add("operators", real)
                            .add("circuits", bound)
                            .add("states", state)
                            .add_options()
                            .check();
    Gradient result = GradientJob(run, real, bound, state).complete(digest);
    auto derivative = result.gradient.begin();
    for (const Gate& gate : circuit.gates()) {
      if (gate.kind != GateKind::rotation) continue;
      for (const auto& [name, factor] : gate.angle.multiples)
        result.by_parameter[name] += factor * *derivative;
      ++derivative;
    }
    return result;
  });
}

}  // namespace paulium
