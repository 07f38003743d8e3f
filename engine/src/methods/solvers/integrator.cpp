#include "methods/solvers/integrator.hpp"

#include <algorithm>
#include <stdexcept>

#include "methods/propagation/small_angles.hpp"

namespace paulium::engine {
namespace {

/// Steps are sized to need about this order. Longer ones need fewer products in all, but each
/// reaches strings that are further away.
constexpr int kWantedOrder = 14;
constexpr int kMaxOrder = 26;
/// Terms this much larger than the operator would lose digits when they cancel.
constexpr double kMaxSwell = 64;

}  // namespace

Integrator::Integrator(Solver& solver, Superoperator generator, Width width, Probe probe)
    : solver_(solver),
      generator_(std::move(generator)),
      width_(width),
      probe_(std::move(probe)),
      // The identity commutes with every trigger.
      annihilates_identity_(std::none_of(generator_.actions.begin(), generator_.actions.end(),
                                         [](const Action& action) { return action.inverted; })) {}

double Integrator::size_of(const PauliSum& op) {
  if (const Orbits* orbits = solver_.orbits())
    return norm_of(solver_.run(), *op.data().terms, orbits, !annihilates_identity_).value();
  if (annihilates_identity_) return sizes_of(solver_.run(), op).norm;
  Run run({.threads = solver_.run().options().threads}, op.comm());
  return norm_of(run, *op.data().terms).value();
}

void Integrator::advance(PauliSum& op, double& time, const Course& course) {
  for (start_ = time;; step = std::abs(length_) / 4) {
    const double remaining = course.end - time;
    const double steps = std::ceil(std::abs(remaining) / step - 1e-9);
    if (steps > kMostSteps) {
      throw BadArgument(course.name,
                        ": reaching the last would take over 100 million steps, at these couplings "
                        "and this tolerance");
    }
    length_ = steps > 1 ? remaining / steps : remaining;
    const double reached = steps > 1 ? time + length_ : course.end;
    if (reached == time) throw std::invalid_argument("tolerance is too small to be met");
    const bool passes_output =
        length_ > 0 ? course.next_output < reached : course.next_output > reached;
    end_ = course.end;
    const Dropped before = solver_.dropped_here();
    if (const int order = try_step(op, course.tolerance, passes_output); order > 0) {
      time = reached;
      const double factor = std::min(2.0, std::pow(static_cast<double>(kWantedOrder) / order, 2));
      if (steps > 1 || factor < 1) step = std::abs(length_) * factor;
      return;
    }
    // What a failed step dropped has not left the operator.
    solver_.dropped_here() = before;
  }
}

/// Returns the order that it took, or 0 if the step is too long.
///
/// The map exp(t·generator) does not stretch operators in real time, so a series' remainder is no
/// larger than its first missing term. A tenth of the tolerance covers the other cases.
int Integrator::try_step(PauliSum& op, double tolerance, bool probed) {
  const Superoperator& same = Superoperator::identity();
  const double size = size_of(op);
  PauliSum term = op;
  PauliSum total = op;
  series_.clear();
  if (probed) series_.push_back(probe_(op));
  for (int order = 1; order <= kMaxOrder; ++order) {
    // Some of `max_error` is kept for what other limits drop at the late orders.
    const double part =
        0.8 * std::min(order, kWantedOrder) / kWantedOrder + 0.2 * order / kMaxOrder;
    solver_.allow_error_share((start_ + part * length_) / end_);
    term = solver_.combine({{generator_, term, length_ / order}}, width_);
    const double term_size = solver_.norm(term).value();
    // The first term tells early whether the step is hopeless.
    if (term_size > (order == 1 ? 3 : kMaxSwell) * size) return 0;
    if (probed) series_.push_back(probe_(term));
    total = solver_.combine({{same, total}, {same, term}}, width_);
    if (term_size <= tolerance / 10) {
      op = std::move(total);
      return order;
    }
  }
  return 0;
}

std::vector<Complex> Integrator::interpolate(double time) const {
  const double share = (time - start_) / length_;
  std::vector<Complex> values(series_.front().size());
  for (std::size_t order = series_.size(); order-- > 0;) {
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = share * values[k] + series_[order][k];
  }
  return values;
}

double Integrator::suggest_threshold(double largest, double duration, double error_bound) const {
  // Rates that matter over fewer steps than this are served as well as any.
  if (duration < kMarginalBranch * step || error_bound < kMaterialTurn * largest) return 0;
  const double least = kMarginalBranch * solver_.run().options().threshold;
  double weakest = least;
  for (const Action& action : generator_.actions) {
    const double rate = std::abs(action.coefficient);
    if (rate * duration >= kMaterialTurn) weakest = std::min(weakest, rate * step * largest);
  }
  return weakest < least ? threshold_for_branch(weakest) : 0;
}

}  // namespace paulium::engine
