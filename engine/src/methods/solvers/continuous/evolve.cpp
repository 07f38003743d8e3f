#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "methods/solvers/continuous/integrator.hpp"
#include "methods/solvers/continuous/times.hpp"
#include "passes/budget.hpp"
#include "sums/by_orbit.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/overlaps.hpp"

namespace paulium {
namespace {

using namespace engine;

void check_positive(double value, const std::string& name) {
  if (!(value > 0) || std::isinf(value))
    throw BadArgument(name, " must be a finite number above 0");
}

/// The order in which `evolve` reaches its times. It only moves away from time 0, because turning
/// back would add the errors of the way out. The last time given comes last, for its operator.
class Itinerary {
 public:
  explicit Itinerary(std::span<const double> times) : times_(times), order_(times.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    if (times.empty()) return;
    const auto key = [&](std::size_t k) {
      return std::pair(times[k] != 0 && (times[k] < 0) == (times.back() < 0), std::abs(times[k]));
    };
    std::stable_sort(order_.begin(), order_.end() - 1,
                     [&](auto a, auto b) { return key(a) < key(b); });
  }

  static bool lies_ahead(double time, double now) {
    return now == 0 || (now > 0 ? time >= now : time <= now);
  }
  /// Which of the times is reached at this stop, and its value.
  std::size_t index(std::size_t stop) const { return order_[stop]; }
  double time(std::size_t stop) const { return times_[order_[stop]]; }
  /// One past the last of the stops from `first` on that are reached without turning back.
  std::size_t end_of_course(std::size_t first) const {
    std::size_t end = first + 1;
    while (end < order_.size() && lies_ahead(time(end), time(end - 1))) ++end;
    return end;
  }

 private:
  std::span<const double> times_;
  std::vector<std::size_t> order_;
};

/// Stands for the error bound of a time that has not been reached.
constexpr double kPending = -1;

}  // namespace

Series evolve(const PauliSum& op, const PauliSum& h, std::span<const double> times,
              const Evolution& evolution, const Options& options) {
  const Options all = with_symmetry(options, evolution.symmetry);
  const Comm comm = common_comm(options, {{&op, 1}, {&h, 1}, evolution.jumps, evolution.overlaps});
  return comm.together([&] {
    check_options("evolve", all);
    const PauliSum real_h = as_hermitian(h, "h");
    check_times(times, "times", !evolution.jumps.empty());
    check_positive(evolution.tolerance, "tolerance");
    Solver solver(all, comm, {&h, &op, evolution.jumps});
    const Width width = width_of(solver.width_of(op.width(), h.width()), evolution.jumps);
    const Width widest = width_of(width, evolution.overlaps);
    if (evolution.state) check_state_fits(*evolution.state, widest);
    Agreement agreement(solver.run(), "evolve");
    agreement.add("operators", op, h, evolution.jumps, evolution.overlaps)
        .add("times", times, evolution.tolerance)
        .add("states", evolution.state)
        .check();
    Orbits* const orbits = solver.orbits();
    const PauliSum first = (orbits != nullptr ? solver.take(op) : op).with_width(width);
    const Overlaps overlaps(evolution.overlaps, orbits);
    // The overlaps, and then the value.
    const auto probe = [&](const PauliSum& now) {
      std::vector<Complex> numbers = overlaps.with(solver.run(), now);
      if (const auto& state = evolution.state) {
        numbers.push_back(orbits != nullptr ? evaluate_orbits(solver.run(), *orbits, now, *state)
                                            : evaluate(solver.run(), now.data().layout,
                                                       *now.data().terms, *state));
      }
      return numbers;
    };
    Integrator integrator(
        solver, Superoperator::lindbladian(real_h, evolution.jumps, options.picture), width, probe);
    const double tolerance = evolution.tolerance * integrator.size_of(first);
    Series result;
    double time = 0;
    const Itinerary stops(times);
    std::size_t next = 0;
    const auto start = [&] { result.op = solver.cut(first); };
    const auto finished = [&] {
      result.values.resize(evolution.state ? times.size() : 0);
      result.overlaps.resize(times.size());
      result.error_bound.resize(times.size(), kPending);
      result.discarded_norm.resize(times.size());
      while (next < times.size() && result.error_bound[stops.index(next)] != kPending) ++next;
      return next == times.size();
    };
    const auto step = [&] {
      solver.run().report(next, times.size(), result.op.size());
      if (!Itinerary::lies_ahead(stops.time(next), time)) {
        time = 0;
        integrator.pace = {};
        solver.dropped_here() = {};
        solver.allow_error_share(0);
        start();
      }
      const std::size_t end = time == stops.time(next) ? next + 1 : stops.end_of_course(next);
      if (time != stops.time(next)) {
        integrator.advance(result.op, time,
                           {.name = "times",
                            .end = stops.time(end - 1),
                            .next_output = stops.time(next),
                            .tolerance = tolerance});
      }
      const Dropped so_far = solver.dropped();
      for (; next < end && std::abs(stops.time(next)) <= std::abs(time); ++next) {
        const std::size_t k = stops.index(next);
        auto& probed = result.overlaps[k] =
            times[k] == time ? probe(result.op) : integrator.interpolate(times[k]);
        if (evolution.state) result.values[k] = probed.back();
        probed.resize(evolution.overlaps.size());
        result.error_bound[k] = so_far.sum();
        result.discarded_norm[k] = so_far.norm();
      }
    };
    const auto numbers = [&](auto visit) {
      visit(time, result.values, result.overlaps, result.error_bound, result.discarded_norm);
      Integrator::visit_pace(integrator.pace, visit);
    };
    solver.iterate(agreement, {.sums = {&result.op},
                               .numbers = SavedNumbers::visited_by(numbers),
                               .start = start,
                               .step = step,
                               .finished = finished,
                               .revision = 2});
    check_budget(solver.run(), largest_of(result.error_bound));
    solver.run().stats.suggested_threshold = integrator.suggest_threshold(
        sizes_of(solver.run(), op).largest, largest_of(times), largest_of(result.error_bound));
    if (orbits != nullptr && evolution.expands_result)
      result.op = expand_orbits(result.op, orbits->symmetry().group);
    if (orbits != nullptr && !evolution.expands_result) result.symmetry = orbits->symmetry().group;
    result.stats = solver.run().final_stats();
    return result;
  });
}

}  // namespace paulium
