// Real and imaginary time.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "methods/solvers/integrator.hpp"
#include "passes/budget.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/by_orbit.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/overlaps.hpp"

namespace paulium {
namespace {

using namespace engine;

constexpr double kThermalTolerance = 1e-12;

void check_positive(double value, const std::string& name) {
  if (!(value > 0) || std::isinf(value))
    throw BadArgument(name, " must be a finite number above 0");
}

void check_times(std::span<const double> times, const std::string& name, bool rising) {
  double previous = 0;
  for (const double time : times) {
    if (!std::isfinite(time)) throw BadArgument(name, " has an entry that is NaN or infinite");
    if (rising && time < std::exchange(previous, time)) {
      throw BadArgument(
          name, " must be 0 or more and in rising order, because dissipation cannot be undone");
    }
  }
}

Width width_of(Width width, std::span<const PauliSum> sums) {
  for (const PauliSum& sum : sums) width = common_width(width, sum.width());
  return width;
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

double largest_of(std::span<const double> figures) {
  double most = 0;
  for (const double figure : figures) most = std::max(most, std::abs(figure));
  return most;
}

/// The checkpoints of `thermal` have a step in their name: 0.01, or what a user of version 0.1
/// chose. It changes nothing else, so one that was saved with any step of three digits is taken up.
double step_in_saved_name(Run& run, const Agreement& so_far, std::span<const double> betas) {
  constexpr double kUsual = 0.01;
  const auto is_saved = [&](double step) {
    Agreement whole = so_far;
    whole.add("betas", betas, step).add("symmetries", Symmetry()).add_options();
    return false;
  };
  const auto search = [&] {
    if (!std::filesystem::exists(run.options().checkpoint) || is_saved(kUsual)) return kUsual;
    for (int power = -7; power <= 0; ++power) {
      for (int digits = 100; digits < 1000; ++digits) {
        const double step = digits / std::pow(10.0, -power);
        if (is_saved(step)) return step;
      }
    }
    return kUsual;
  };
  return transport::reduced(run.comm(), run.comm().rank() == 0 ? search() : 0,
                            transport::Reduction::max);
}

}  // namespace

Series evolve(const PauliSum& op, const PauliSum& h, std::span<const double> times,
              const Evolution& evolution, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, {&h, 1}, evolution.jumps, evolution.overlaps});
  return comm.together([&] {
    check_options("evolve", options);
    const PauliSum real_h = as_hermitian(h, "h");
    check_times(times, "times", !evolution.jumps.empty());
    check_positive(evolution.tolerance, "tolerance");
    Width width = width_of(common_width(op.width(), h.width()), evolution.jumps);
    if (evolution.symmetry) width = common_width(width, {evolution.symmetry->num_qubits(), true});
    const Width widest = width_of(width, evolution.overlaps);
    if (evolution.state) check_state_fits(*evolution.state, widest);
    Solver solver(options, comm, evolution.symmetry);
    Agreement agreement(solver.run(), "evolve");
    agreement.add("operators", op, h, evolution.jumps, evolution.overlaps)
        .add("times", times, evolution.tolerance)
        .add("states", evolution.state)
        .check();
    const Orbits* const orbits = solver.orbits();
    const PauliSum first = orbits != nullptr ? solver.take(op, "op") : op.with_width(width);
    if (orbits != nullptr) {
      solver.take(h, "h");
      check_invariant_set(*orbits, evolution.jumps, "jumps");
    }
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
        integrator.step = INFINITY;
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
        auto& numbers = result.overlaps[k] =
            times[k] == time ? probe(result.op) : integrator.interpolate(times[k]);
        if (evolution.state) result.values[k] = numbers.back();
        numbers.resize(evolution.overlaps.size());
        result.error_bound[k] = so_far.sum();
        result.discarded_norm[k] = so_far.norm();
      }
    };
    solver.iterate(agreement, {.sums = {&result.op},
                               .numbers = SavedNumbers::of(time, integrator.step, result.values,
                                                           result.overlaps, result.error_bound,
                                                           result.discarded_norm),
                               .start = start,
                               .step = step,
                               .finished = finished});
    check_budget(solver.run(), largest_of(result.error_bound));
    solver.run().stats.suggested_threshold = integrator.suggest_threshold(
        sizes_of(solver.run(), op).largest, largest_of(times), largest_of(result.error_bound));
    if (evolution.symmetry && evolution.expands_result)
      result.op = expand_orbits(result.op, *evolution.symmetry);
    result.stats = solver.run().final_stats();
    return result;
  });
}

Thermal thermal(const PauliSum& h, std::span<const double> betas,
                std::span<const PauliSum> observables, const Options& options) {
  const Comm comm = common_comm(options, {{&h, 1}, observables});
  return comm.together([&] {
    check_options("thermal", options);
    const PauliSum real_h = as_hermitian(h, "h");
    check_times(betas, "betas", false);
    if (std::any_of(betas.begin(), betas.end(), [](double beta) { return beta < 0; })) {
      throw std::invalid_argument("betas must be 0 or more");
    }
    const Width width = width_of(h.width(), observables);
    Solver solver(options, comm);
    Agreement agreement(solver.run(), "thermal");
    agreement.add("operators", h, observables).check();
    agreement.add("betas", betas, step_in_saved_name(solver.run(), agreement, betas)).check();
    std::vector<std::size_t> order(betas.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return betas[a] < betas[b]; });

    // The traces of ρ with each observable, and then its own.
    const auto probe = [&](const PauliSum& rho) {
      std::vector<Complex> numbers;
      for (const PauliSum& op : observables) numbers.push_back(solver.overlap(rho, op));
      numbers.push_back(rho.trace());
      return numbers;
    };
    // dρ/dβ = -{h, ρ} / 2. The identity in h only scales ρ.
    const double offset = real_h.trace().real();
    Integrator integrator(solver, Superoperator::times(real_h - offset, Pairing::commuting, -1),
                          width, probe);
    const std::vector<double> zeros(betas.size());
    Thermal result{{zeros, zeros}, std::vector<std::vector<Complex>>(betas.size()), zeros};
    PauliSum rho;
    std::size_t reached = 0;
    double beta = 0;
    double log_z = 0;
    const auto positive = [](Complex trace) {
      if (trace.real() > 0) return trace.real();
      throw std::invalid_argument("truncation has left no positive trace: keep more terms");
    };
    const auto advance = [&] {
      solver.run().report(reached, betas.size(), rho.size());
      if (beta != betas[order[reached]]) {
        integrator.advance(rho, beta,
                           {.name = "betas",
                            .end = betas[order.back()],
                            .next_output = betas[order[reached]],
                            .tolerance = kThermalTolerance * solver.norm(rho).value()});
      }
      const Dropped so_far = solver.dropped();
      for (; reached < betas.size() && betas[order[reached]] <= beta; ++reached) {
        const std::size_t k = order[reached];
        auto& values = result.values[k] =
            betas[k] == beta ? probe(rho) : integrator.interpolate(betas[k]);
        const double trace = positive(values.back());
        values.pop_back();
        for (Complex& value : values) value /= trace;
        result.log_z[k] = log_z + std::log(trace) - betas[k] * offset;
        result.error_bound[k] = so_far.sum();
        result.discarded_norm[k] = so_far.norm();
      }
      const double trace = positive(rho.trace());
      log_z += std::log(trace);
      rho = rho / trace;
    };
    solver.iterate(agreement, {.sums = {&rho},
                               .numbers = SavedNumbers::of(
                                   reached, beta, log_z, integrator.step, result.values,
                                   result.log_z, result.error_bound, result.discarded_norm),
                               .start = [&] { rho = solver.cut(PauliSum("I").with_width(width)); },
                               .step = advance,
                               .finished = [&] { return reached == betas.size(); }});
    solver.run().stats.suggested_threshold =
        integrator.suggest_threshold(1, beta, largest_of(result.error_bound));
    result.stats = solver.run().final_stats();
    return result;
  });
}

}  // namespace paulium
