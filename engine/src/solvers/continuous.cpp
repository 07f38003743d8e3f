// Real and imaginary time, by Taylor series whose order and step follow the tolerance.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "solvers/solver.hpp"
#include "sums/expectation.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Steps are sized to need about this order. Longer ones need fewer products in all, but each
/// reaches strings that are further away.
constexpr int kWantedOrder = 14;
constexpr int kMaxOrder = 26;
/// Terms this much larger than the operator would lose digits when they cancel.
constexpr double kMaxSwell = 64;
constexpr double kThermalTolerance = 1e-12;

class Integrator {
 public:
  Integrator(Solver& solver, Superoperator generator, Width width)
      : solver_(solver), generator_(std::move(generator)), width_(width) {}

  /// Moves `time` toward `target` by one step of at most `longest`.
  void advance(PauliSum& op, double& time, double target, double longest, double tolerance) {
    for (;;) {
      const double remaining = target - time;
      const double steps = std::ceil(std::abs(remaining) / std::min(step, longest) - 1e-9);
      const double length = steps > 1 ? remaining / steps : remaining;
      if (time + length == time) throw std::invalid_argument("tolerance is too small to be met");
      const Dropped before = solver_.crew().dropped_here();
      const int order = try_step(op, length, tolerance);
      if (order > 0) {
        time = steps > 1 ? time + length : target;
        const double factor = std::min(2.0, std::pow(static_cast<double>(kWantedOrder) / order, 2));
        if (steps > 1 || factor < 1) step = std::abs(length) * factor;
        return;
      }
      // What a failed step dropped has not left the operator.
      solver_.crew().dropped_here() = before;
      step = std::abs(length) / 4;
    }
  }

  /// The length that the next step will try.
  double step = INFINITY;

 private:
  /// Returns the order that it took, or 0 if the step is too long.
  ///
  /// The map exp(t·generator) does not stretch operators in real time, so a series' remainder is
  /// no larger than its first missing term. A tenth of the tolerance covers the other cases.
  int try_step(PauliSum& op, double length, double tolerance) {
    const Superoperator& same = Superoperator::identity();
    const double size = solver_.norm(op).value();
    PauliSum term = op;
    PauliSum total = op;
    for (int order = 1; order <= kMaxOrder; ++order) {
      term = solver_.combine({{generator_, term, length / order}}, width_);
      const double term_size = solver_.norm(term).value();
      // The first term tells early whether the step is hopeless.
      if (term_size > (order == 1 ? 3 : kMaxSwell) * size) return 0;
      total = solver_.combine({{same, total}, {same, term}}, width_);
      if (term_size <= tolerance / 10) {
        op = std::move(total);
        return order;
      }
    }
    return 0;
  }

  Solver& solver_;
  Superoperator generator_;
  Width width_;
};

void check_positive(double value, const std::string& name) {
  if (!(value > 0) || std::isinf(value))
    throw std::invalid_argument(name + " must be a finite number above 0");
}

void check_times(std::span<const double> times, const std::string& name, bool rising) {
  double previous = 0;
  for (const double time : times) {
    if (!std::isfinite(time))
      throw std::invalid_argument(name + " has an entry that is NaN or infinite");
    if (rising && time < std::exchange(previous, time)) {
      throw std::invalid_argument(
          name + " must be 0 or more and in rising order, because dissipation cannot be undone");
    }
  }
}

Width width_of(Width width, std::span<const PauliSum> sums) {
  for (const PauliSum& sum : sums) width = common_width(width, sum.width());
  return width;
}

}  // namespace

Series evolve(const PauliSum& op, const PauliSum& h, std::span<const double> times,
              const Evolution& evolution, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, {&h, 1}, evolution.jumps, evolution.overlaps});
  return comm.together([&] {
    require_hermitian(h, "h");
    check_times(times, "times", !evolution.jumps.empty());
    check_positive(evolution.tolerance, "tolerance");
    const Width width = width_of(common_width(op.width(), h.width()), evolution.jumps);
    const Width widest = width_of(width, evolution.overlaps);
    if (evolution.state) check_state_fits(*evolution.state, widest);
    Solver solver(options, comm);
    Agreement agreement(solver.run(), "evolve");
    agreement.add("operators", op, h, evolution.jumps, evolution.overlaps)
        .add("times", times, evolution.tolerance)
        .add("states", evolution.state)
        .check();
    Integrator integrator(solver, Superoperator::lindbladian(h, evolution.jumps, options.picture),
                          width);
    Series result;
    double time = 0;
    const auto step = [&] {
      const std::size_t next = result.overlaps.size();
      solver.run().report(next, times.size(), result.op.size());
      if (time != times[next])
        integrator.advance(result.op, time, times[next], INFINITY, evolution.tolerance);
      if (time != times[next]) return;
      if (evolution.state) result.values.push_back(result.op.expectation(*evolution.state));
      auto& overlaps = result.overlaps.emplace_back();
      for (const PauliSum& other : evolution.overlaps)
        overlaps.push_back(solver.overlap(other, result.op));
      record_errors(solver.crew(), result);
    };
    solver.iterate(
        agreement, {&result.op}, [&] { result.op = solver.cut(op.with_width(width)); },
        [&] { return result.overlaps.size() == times.size(); }, step, time, integrator.step,
        result.values, result.overlaps, result.error_bound, result.discarded_norm);
    result.stats = solver.run().final_stats();
    return result;
  });
}

Thermal thermal(const PauliSum& h, std::span<const double> betas,
                std::span<const PauliSum> observables, double step, const Options& options) {
  const Comm comm = common_comm(options, {{&h, 1}, observables});
  return comm.together([&] {
    require_hermitian(h, "h");
    check_times(betas, "betas", false);
    check_positive(step, "step");
    if (std::any_of(betas.begin(), betas.end(), [](double beta) { return beta < 0; })) {
      throw std::invalid_argument("betas must be 0 or more");
    }
    const Width width = width_of(h.width(), observables);
    Solver solver(options, comm);
    Agreement agreement(solver.run(), "thermal");
    agreement.add("operators", h, observables).add("betas", betas, step).check();
    std::vector<std::size_t> order(betas.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return betas[a] < betas[b]; });

    // dρ/dβ = -{h, ρ} / 2. The identity in h only scales ρ.
    const double offset = h.trace().real();
    Integrator integrator(solver, Superoperator::times(h - offset, Pairing::commuting, -1), width);
    const std::vector<double> zeros(betas.size());
    Thermal result{{zeros, zeros}, std::vector<std::vector<Complex>>(betas.size()), zeros};
    PauliSum rho;
    std::size_t reached = 0;
    double beta = 0;
    double log_z = 0;
    const auto advance = [&] {
      const std::size_t next = order[reached];
      solver.run().report(reached, betas.size(), rho.size());
      if (beta != betas[next]) {
        integrator.advance(rho, beta, betas[next], step,
                           kThermalTolerance * solver.norm(rho).value());
        const double trace = rho.trace().real();
        if (!(trace > 0))
          throw std::invalid_argument("truncation has left no positive trace: keep more terms");
        log_z += std::log(trace);
        rho = rho / trace;
      }
      if (beta != betas[next]) return;
      for (const PauliSum& op : observables) result.values[next].push_back(solver.overlap(rho, op));
      result.log_z[next] = log_z - beta * offset;
      const Outcome so_far = solver.crew().outcome();
      result.error_bound[next] = so_far.error_bound;
      result.discarded_norm[next] = so_far.discarded_norm;
      ++reached;
    };
    solver.iterate(
        agreement, {&rho}, [&] { rho = solver.cut(PauliSum("I").with_width(width)); },
        [&] { return reached == betas.size(); }, advance, reached, beta, log_z, integrator.step,
        result.values, result.log_z, result.error_bound, result.discarded_norm);
    result.stats = solver.run().final_stats();
    return result;
  });
}

}  // namespace paulium
