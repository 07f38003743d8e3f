#include "files/checkpoint.hpp"
#include "propagation/calls.hpp"
#include "propagation/propagator.hpp"
#include "propagation/small_angles.hpp"
#include "solvers/solver.hpp"
#include "sums/expectation.hpp"

namespace paulium {
namespace {

using namespace engine;

class SeriesRun {
 public:
  SeriesRun(const Recording& recording, Width width, const Options& options, const Comm& comm)
      : recording_(recording),
        width_(width),
        run_(options, comm),
        crew_(run_, options.threshold),
        propagator_(crew_) {}

  Series run(const PauliSum& op, const Circuit& step, std::size_t steps) {
    Checkpoint checkpoint(crew_, Agreement(run_, "time_series")
                                     .add("operators", op, recording_.overlaps)
                                     .add("circuits", step, steps)
                                     .add("states", recording_.state)
                                     .add_options()
                                     .check());
    const double largest = sizes_of(run_, op).largest;
    crew_.expect_sizes_up_to(largest);
    const auto program = std::make_shared<const Program>(compile(step, run_.options()));
    const bool resumed = checkpoint.resume(1, [&](Archive& saved) {
      saved.notes.get(series_.values, series_.overlaps, series_.error_bound,
                      series_.discarded_norm);
      propagator_.restore(std::move(saved.sums[0]), saved.notes);
      run_.stats.resumed_from_gate = propagator_.gates_done();
    });
    if (!resumed) {
      propagator_.start(op);
      propagator_.enter(std::make_shared<Program>());
    }
    // Each pass of the loop finishes step number `error_bound.size()`, and records it.
    for (;; propagator_.enter(program)) {
      const std::size_t time = series_.error_bound.size();
      while (!propagator_.finished()) {
        run_.report(propagator_.gates_done(), steps * step.size(), propagator_.size());
        propagator_.run_stage();
        if (checkpoint.due(time == steps && propagator_.finished())) save(checkpoint);
      }
      Terms terms = propagator_.take_terms();
      if (time == steps) terms = balance(crew_, std::move(terms));
      PauliSum now = make_sum(run_, width_, propagator_.layout(), std::move(terms));
      record(time, now);
      if (time == steps) {
        series_.op = std::move(now);
        break;
      }
      propagator_.adopt(propagator_.layout(), reclaim(run_, std::move(now)));
    }
    run_.report(steps * step.size(), steps * step.size(), series_.op.size());
    run_.stats.suggested_threshold = suggest_threshold(step, largest, run_.options().threshold,
                                                       series_.error_bound.back(), steps);
    series_.stats = run_.final_stats();
    return std::move(series_);
  }

 private:
  void save(Checkpoint& checkpoint) {
    Notes notes;
    notes.put(series_.values, series_.overlaps, series_.error_bound, series_.discarded_norm);
    propagator_.describe(notes);
    checkpoint.save({propagator_.view()}, notes);
  }

  void record(std::size_t time, const PauliSum& now) {
    if (recording_.state) {
      series_.values.push_back(
          evaluate(run_, now.data().layout, *now.data().terms, *recording_.state));
    }
    auto& overlaps = series_.overlaps.emplace_back();
    for (const PauliSum& other : recording_.overlaps)
      overlaps.push_back(overlap_of(run_, other, now));
    record_errors(crew_.dropped(), series_);
    if (recording_.callback) recording_.callback(time, now);
  }

  const Recording& recording_;
  Width width_;
  Run run_;
  Crew crew_;
  Propagator propagator_;
  Series series_;
};

}  // namespace

Series time_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                   const Recording& recording, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, recording.overlaps});
  return comm.together([&] {
    require_heisenberg(options, "time_series");
    const Width width = fitted_width(op, step);
    for (const PauliSum& other : recording.overlaps) fitted_width(other, step);
    if (recording.state) check_state_fits(*recording.state, {width.qubits, true});
    return SeriesRun(recording, width, options, comm).run(op, step, steps);
  });
}

}  // namespace paulium
