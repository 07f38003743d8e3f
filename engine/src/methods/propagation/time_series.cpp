#include "methods/propagation/time_series.hpp"

#include "loop/stage_loop.hpp"
#include "methods/calls.hpp"
#include "methods/job.hpp"
#include "methods/propagation/centered_calls.hpp"
#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "sums/expectation.hpp"
#include "sums/measures.hpp"
#include "sums/overlaps.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

class SeriesJob final : public Job {
 public:
  SeriesJob(const PauliSum& op, CompiledCircuit& step, std::size_t steps,
            const Recording& recording, const Measurement& measurement, const Options& options,
            const Comm& comm)
      : op_(op),
        step_(step),
        steps_(steps),
        recording_(recording),
        measurement_(measurement),
        width_(fitted_width(op, step.circuit())),
        run_(options, comm),
        truncation_(options),
        merged_(run_, step.symmetric(), op),
        loop_(run_, truncation_, step.traits) {
    loop_.merge_by(merged_.orbits.get());
  }

  Series complete() {
    Agreement agreement(run_, measurement_.call);
    agreement.add("operators", op_, recording_.overlaps)
        .add("circuits", step_.circuit(), steps_)
        .add("states", recording_.state);
    if (merged_.orbits) agreement.add("symmetries", merged_.orbits->symmetry().group);
    const Word digest = agreement.add_options().check();
    const double largest = sizes_of(run_, op_).largest;
    truncation_.expect_sizes_up_to(largest);
    // A circuit that cannot run is refused before anything is recorded.
    run_.memory.set_aside(step_.program()->bytes());
    overlaps_.emplace(recording_.overlaps);
    run_job(*this, run_, truncation_, digest);
    run_.stats.suggested_threshold = step_.small_angles().suggest_threshold(
        largest, run_.options(), series_.error_bound.back(), steps_);
    check_budget(run_, series_.error_bound.back());
    series_.stats = run_.final_stats();
    return std::move(series_);
  }

 private:
  std::size_t gates() const { return steps_ * step_.circuit().size(); }
  /// The number of the step under way, and the next to be recorded.
  std::size_t time() const { return series_.error_bound.size(); }

  void expect_later_steps() {
    loop_.forget_later_programs();
    loop_.expect_later(*step_.program(), steps_ - time());
  }

  void start() override {
    loop_.start(merged_.op);
    expect_later_steps();
    loop_.enter(std::make_shared<Program>());
  }

  void restore(Archive& saved) override {
    saved.stream.get(series_.values, series_.overlaps, series_.error_bound, series_.discarded_norm);
    expect_later_steps();
    step_.restore(loop_, saved);
    run_.stats.resumed_from_gate = loop_.gates_done();
  }

  void report_end() override { run_.report(gates(), gates(), series_.op.size()); }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    snapshot.stream.put(series_.values, series_.overlaps, series_.error_bound,
                        series_.discarded_norm);
    step_.describe(loop_, snapshot);
    return snapshot;
  }

  bool prepare_step() override {
    while (loop_.finished()) {
      if (needs_no_operator() && loop_.terms().is_on_device()) {
        measure_in_place();
      } else if (!measure_operator()) {
        return false;
      }
      expect_later_steps();
      loop_.enter(step_.program());
    }
    return true;
  }

  void step() override {
    run_.report(loop_.gates_done(), gates(), loop_.terms().size());
    loop_.run_stage();
  }

  bool finished() const override { return time() == steps_ && loop_.finished(); }

  bool needs_no_operator() const {
    return !finished() && recording_.overlaps.empty() && !measurement_.numbers &&
           !recording_.callback;
  }

  void measure_in_place() {
    if (recording_.state) series_.values.push_back(loop_.terms().expectation(*recording_.state));
    series_.overlaps.emplace_back();
    append_errors(dropped_on_all_ranks(run_, truncation_), series_);
  }

  /// Returns whether more steps follow.
  bool measure_operator() {
    const bool last = finished();
    auto [layout, terms] = loop_.terms().take();
    if (last) terms = balance(loop_.terms().router(), std::move(terms));
    PauliSum now = make_sum(run_, width_, layout, std::move(terms));
    measure(time(), now);
    if (last) {
      series_.op = std::move(now);
    } else {
      loop_.terms().adopt({std::move(layout), reclaim(run_, std::move(now))});
    }
    return !last;
  }

  void measure(std::size_t time, const PauliSum& now) {
    if (recording_.state) {
      series_.values.push_back(
          evaluate(run_, now.data().layout, *now.data().terms, *recording_.state));
    }
    auto& overlaps = series_.overlaps.emplace_back(overlaps_->with(run_, now));
    if (measurement_.numbers) {
      for (const double number : measurement_.numbers(run_, now)) overlaps.emplace_back(number);
    }
    append_errors(dropped_on_all_ranks(run_, truncation_), series_);
    if (recording_.callback) run_.comm().call_back([&] { recording_.callback(time, now); });
  }

  const PauliSum& op_;
  CompiledCircuit& step_;
  std::size_t steps_;
  const Recording& recording_;
  const Measurement& measurement_;
  Width width_;
  Run run_;
  Truncation truncation_;
  OperatorOrbits merged_;
  StageLoop loop_;
  std::optional<Overlaps> overlaps_;
  Series series_;
};

}  // namespace

Readouts engine::readouts_of(const Recording& recording, bool repeats) {
  const std::span states(recording.state ? &*recording.state : nullptr, recording.state ? 1 : 0);
  return {states, recording.overlaps, repeats};
}

Series engine::run_series(const PauliSum& op, CompiledCircuit& step, std::size_t steps,
                          const Recording& recording, const Measurement& measurement,
                          const Options& options, const Comm& comm) {
  return SeriesJob(op, step, steps, recording, measurement, options, comm).complete();
}

Series time_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                   const Recording& recording, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, recording.overlaps});
  return comm.together([&] {
    check_options("time_series", options);
    if (recording.state || !recording.overlaps.empty())
      check_options("time_series with a state or overlaps", {.sample = options.sample});
    check_steps("steps", steps, kBytesOfTime + sizeof(Complex) * recording.overlaps.size());
    const Width width = fitted_width(op, step);
    for (const PauliSum& other : recording.overlaps) fitted_width(other, step);
    if (recording.state) check_state_fits(*recording.state, {width.qubits, true});
    if (options.basis == Basis::centered)
      return centered_series(op, step, steps, recording, options, comm);
    if (options.symmetry && recording.callback)
      throw BadArgument("callback", ": merging leaves no operator, so it cannot go with symmetry");
    CompiledCircuit compiled(step, options, nullptr,
                             SymmetricCircuit::of(step, readouts_of(recording, true), options));
    Series series = run_series(op, compiled, steps, recording, {}, options, comm);
    if (options.symmetry) series.op = {};
    return series;
  });
}

}  // namespace paulium
