#include "methods/solvers/continuous/integrator.hpp"

#include <algorithm>
#include <stdexcept>

#include "methods/propagation/small_angles.hpp"
#include "passes/budget.hpp"
#include "runtime/exact_sum.hpp"

namespace paulium::engine {
namespace {

/// Steps are sized to need at most about this order, and to change the operator by at most this
/// many times its norm, to first order.
constexpr int kWantedOrder = 16;
constexpr double kMostChange = 1.5;
/// Of one link in one step. Longer steps need more strings for each that is kept.
constexpr double kMostAngle = 1;
constexpr double kMostAngleUnderTruncation = 0.25;
/// A conserved operator changes by rounding at most at this share of the highest rate.
constexpr double kRounding = 1e-13;

}  // namespace

Integrator::Integrator(Solver& solver, Superoperator generator, Width width, Probe probe)
    : solver_(solver),
      generator_(std::move(generator)),
      links_(generator_, solver.orbits()),
      width_(width),
      probe_(std::move(probe)),
      // The identity commutes with every trigger.
      annihilates_identity_(std::ranges::none_of(generator_.actions, &Action::inverted)) {}

double Integrator::size_of(const PauliSum& op) {
  Run& run = solver_.run();
  std::optional<Run> whole;
  if (op.comm().size() < run.comm().size())
    whole.emplace(Options{.threads = run.options().threads}, op.comm());
  return norm_of(whole ? *whole : run, *op.data().terms, solver_.orbits(), !annihilates_identity_)
      .value();
}

/// It is infinite for an operator that is conserved.
double Integrator::first_step(const PauliSum& op, double size, double duration, double tolerance) {
  double rate = 0;
  for (const Action& action : generator_.actions)
    rate = std::max(rate, action.factor.is_identity() && action.trigger.is_identity()
                              ? 0
                              : std::abs(action.coefficient));
  if (rate == 0) return INFINITY;
  PerWorker<ExactComplexSum> squares(solver_.run());
  const Image image{generator_, op, 1 / rate};
  add_images(solver_.router(), {&image, 1}, solver_.orbits(), [&](Terms& terms) {
    solver_.run().for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
      for_each_row(block.span(), terms.shape, [&](const Word* row) {
        squares[worker].re.add(std::norm(coefficient(row, terms.shape) / size));
      });
    });
    terms.blocks.clear();
  });
  const double change = std::sqrt(total(solver_.run(), squares).real() * solver_.copies());
  if (change <= kRounding && change * rate * duration <= tolerance / size) return INFINITY;
  return std::min(kMostChange / (change * rate), duration);
}

double Integrator::most_angle() const {
  return pace.truncates ? kMostAngleUnderTruncation : kMostAngle;
}

void Integrator::advance(PauliSum& op, double& time, const Course& course) {
  start_ = time;
  const double remaining = course.end - time;
  const double size = size_of(op);
  if (size > 0 && std::isinf(pace.step))
    pace.step = first_step(op, size, std::abs(remaining), course.tolerance);
  if (size == 0 || std::isinf(pace.step)) {
    series_ = {probe_(op)};
    length_ = remaining;
    time = course.end;
    return;
  }
  for (;;) {
    pace.step = std::min(pace.step, most_angle() / pace.fastest);
    const double steps = std::max(1.0, std::ceil(std::abs(remaining) / pace.step - 1e-9));
    if (steps > kMostSteps) {
      throw BadArgument(course.name,
                        ": reaching the last would take over 100 million steps, at these couplings "
                        "and this tolerance");
    }
    length_ = remaining / steps;
    const double reached = steps > 1 ? time + length_ : course.end;
    if (reached == time) throw std::invalid_argument("tolerance is too small to be met");
    const bool passes_output =
        length_ > 0 ? course.next_output < reached : course.next_output > reached;
    solver_.allow_error_share(reached / course.end);
    if (const auto factor = try_step(op, course.tolerance, passes_output)) {
      time = reached;
      if (steps > 1 || *factor < 1) pace.step = std::abs(length_) * *factor;
      return;
    }
  }
}

/// Gives nothing if the step has turned out too long.
std::optional<Subspace> Integrator::find_subspace(PauliSum& op, double tolerance) {
  Run& run = solver_.run();
  links_.cover(support_of(run, op));
  for (StringFloor::Search search(pace.floor, solver_, tolerance);;) {
    const StringTests tests = solver_.truncation().tests_for(links_.layout());
    const Rule rule = solver_.truncation().rule(tests);
    Subspace space(run, links_, op, last_size_);
    const Subspace::Verdict verdict =
        space.grow({.length = std::abs(length_),
                    .floor = search.floor(),
                    .rule = tests.empty() ? nullptr : &rule,
                    .for_rule = 1 / StringFloor::kShareOfThreshold,
                    .most_strings = search.most_strings(links_, op),
                    .most_rate = most_angle() / std::abs(length_) * (1 + 1e-8)},
                   pace.fastest);
    last_size_ = space.size_on_all_ranks();
    if (verdict == Subspace::Verdict::too_fast) return std::nullopt;
    if (verdict == Subspace::Verdict::too_wide) {
      links_.cover(space.support());
    } else if (verdict == Subspace::Verdict::too_many) {
      search.rise(op);
    } else if (search.accepts(last_size_)) {
      return space;
    }
  }
}

/// Gives the factor for the next step's length, or nothing if it must be tried again.
std::optional<double> Integrator::try_step(PauliSum& op, double tolerance, bool probed) {
  Run& run = solver_.run();
  std::optional<Subspace> space = find_subspace(op, tolerance);
  if (!space) return std::nullopt;
  series_.clear();
  if (probed) series_.push_back(probe_(op));
  const auto probe_term = [&](std::span<const Column> term) {
    if (probed) series_.push_back(probe_(make_sum(run, width_, space->rows_of(term))));
  };
  // The map does not stretch operators in real time, so a series' remainder is no larger than its
  // last term. A tenth of the tolerance covers the other cases.
  const TaylorSum sum = sum_series(run, links_, *space,
                                   {.length = length_,
                                    .size = size_of(op),
                                    .tolerance = tolerance / 10,
                                    .copies = solver_.copies()},
                                   probe_term);
  if (sum.order == 0) {
    pace.step = std::abs(length_) / 4;
    return std::nullopt;
  }
  if (!pace.floor.accepts_loss(sum, *space, solver_, tolerance)) return std::nullopt;
  pace.truncates = StringFloor::counts(sum.lost, tolerance);
  if (pace.truncates && run.comm().rank() == 0) solver_.dropped_here().add(sum.lost);
  RawSum rows = space->rows_of(sum.total);
  space.reset();
  op = solver_.cut_rows(std::move(rows), width_);
  ++run.stats.stages;
  return std::min(
      {2.0, std::pow(static_cast<double>(kWantedOrder) / sum.order, 2), kMostChange / sum.change});
}

std::vector<Complex> Integrator::interpolate(double time) const {
  const double part = (time - start_) / length_;
  std::vector<Complex> values(series_.front().size());
  for (std::size_t order = series_.size(); order-- > 0;) {
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = part * values[k] + series_[order][k];
  }
  return values;
}

double Integrator::suggest_threshold(double largest, double duration, double error_bound) const {
  // Rates that matter over fewer steps than this are served as well as any.
  if (duration < kMarginalBranch * pace.step || error_bound < kMaterialTurn * largest) return 0;
  const double least = kMarginalBranch * solver_.run().options().threshold;
  double weakest = least;
  for (const Action& action : generator_.actions) {
    const double rate = std::abs(action.coefficient);
    if (rate * duration >= kMaterialTurn)
      weakest = std::min(weakest, rate * std::abs(length_) * largest);
  }
  return weakest < least ? threshold_for_branch(weakest) : 0;
}

}  // namespace paulium::engine
