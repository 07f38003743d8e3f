// A branch of size c sin θ has the derivative c cos θ, so a threshold on coefficients alone loses
// derivatives of up to the threshold over the angle. A direction of size d lowers that to the
// threshold over d, and costs more strings. The constants are fitted to
// bench/accuracy/gradients.py.
#include "methods/gradient/tangents.hpp"

#include <algorithm>
#include <cmath>

namespace paulium::engine {
namespace {

/// What counts as near a Clifford angle under limits other than a threshold.
constexpr double kNearWithoutThreshold = 1e-3;
/// The direction is this over the mean sine, up to a limit.
constexpr double kDirectionTimesSine = 0.1;
constexpr double kMostDirection = 8;
constexpr double kLeastDirection = 0x1p-8;
/// The strings that live by their tangents may number this share of the others.
constexpr std::size_t kValuesPerTangent = 3;

/// For excitations: the direction of each angle, and the most that they add up to.
constexpr double kRadius = 0x1p-8;
constexpr double kAllRadii = 4;
constexpr double kMostThresholdShare = 0.25;

bool is_rotation(const Operation& operation) { return operation.kind == Operation::Kind::rotation; }

/// Drops the rotations at the end of the program that leave the state as it is. Their derivatives
/// are zero, and they would run where the operator is largest.
void drop_idle_end(Operations& program, const ProductState& state) {
  for (; !program.empty(); program.pop_back()) {
    bool idle = is_rotation(program.back());
    program.back().generator.for_each_letter(
        [&](Qubit qubit, Letter letter) { idle &= letter == state.axis(qubit); });
    if (!idle) return;
  }
}

/// The sine of the distance to the nearest Clifford angle.
double branch_of(const Operation& operation) {
  return std::min(std::abs(operation.cos), std::abs(operation.sin));
}

/// Each direction leads away from the nearest Clifford angle, so that the derivatives along one
/// path add up. Its size is `size(operation)` times an unrelated number from 1 to 2, so that those
/// of different paths do not cancel.
template <class Size>
void set_directions(Operations& program, Size size) {
  for (Operation& operation : program) {
    if (!is_rotation(operation)) continue;
    const double spread =
        std::ldexp(static_cast<double>(mix(mix(1, operation.derivative.angle), 1) >> 12), -52);
    const double outward =
        operation.sin * operation.cos * (std::abs(operation.cos) - std::abs(operation.sin));
    operation.derivative.direction = (outward < 0 ? -1 : 1) * size(operation) * (1 + spread);
  }
}

/// The strings of excitations are many, and the state sees few of them. So rows are cut by what
/// they can add to the result, and what that saves goes into a lower threshold.
void plan_for_excitations(SweepPlan& plan, Operations& program, const ProductState& state,
                          double rotations) {
  const double radius = std::min(kRadius, kAllRadii / rotations);
  Operations widened = program;
  for (Operation& operation : widened) operation.sin = std::abs(operation.sin) + radius;
  const double seen = plan.reach.emplace(Program(std::move(widened)), state).mean_bound();
  plan.threshold_share = std::clamp(2 * seen * seen, radius, kMostThresholdShare);
  set_directions(program, [&](const Operation& /*operation*/) { return radius; });
}

void plan_for_any(SweepPlan& plan, Operations& program, const Options& options, double scale,
                  double rotations) {
  double mean = 0;
  for (const Operation& operation : program)
    mean += is_rotation(operation) ? branch_of(operation) / rotations : 0;
  // Two branches under this make a term that the threshold drops.
  double near = options.threshold > 0 ? std::sqrt(options.threshold / scale) : 1;
  if (options.max_terms || options.max_error)
    near = std::max(options.threshold > 0 ? near : 0, kNearWithoutThreshold);
  const double usual = std::min(kMostDirection, kDirectionTimesSine / mean);
  set_directions(program, [&](const Operation& operation) {
    return branch_of(operation) < near ? std::max(usual, 1.0) : usual;
  });
  // The smaller the angles, the more of the derivatives lies in those strings.
  plan.free_tangents = method_switches.free_tangents.size *
                       static_cast<std::size_t>(std::clamp(6 * usual, 1.0, 8.0));
  // Near a Clifford circuit, the tangents' strings are all that the derivatives have.
  if (options.threshold > 0)
    plan.least_tangent_scale = std::min(1.0, (mean < near ? 1 : kLeastDirection) / usual);
}

}  // namespace

SweepPlan plan_sweep(Operations program, const State& state, const Options& options, double scale) {
  SweepPlan plan;
  const auto* product = std::get_if<ProductState>(&state.kind());
  if (product != nullptr) drop_idle_end(program, *product);
  const auto rotations = static_cast<double>(std::ranges::count_if(program, is_rotation));
  if (product != nullptr && options.threshold > 0 && Reach::has_long_runs(program, *product)) {
    plan_for_excitations(plan, program, *product, rotations);
  } else {
    plan_for_any(plan, program, options, scale, rotations);
  }
  plan.program = std::make_shared<Program>(std::move(program));
  return plan;
}

void ration_tangents(StageLoop& loop, const SweepPlan& plan) {
  double scale = loop.tangent_scale();
  if (plan.least_tangent_scale == 1 || loop.finished()) return;
  if (scale == 1 && loop.terms().size() <= plan.free_tangents) return;
  method_switches.free_tangents.note();
  const auto [values, others] = loop.terms().count_tangents();
  const std::size_t allowed = std::max(plan.free_tangents, values / kValuesPerTangent);
  if (4 * others[0] < allowed) scale = std::min(2 * scale, 1.0);
  for (std::size_t k = 0; k + 1 < others.size() && others[k] > allowed; ++k) scale /= 2;
  loop.set_tangent_scale(std::max(scale, plan.least_tangent_scale));
}

}  // namespace paulium::engine
