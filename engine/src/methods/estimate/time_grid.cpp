#include "methods/estimate/time_grid.hpp"

#include <algorithm>
#include <cmath>

#include "methods/calls.hpp"

namespace paulium::engine {
namespace {

/// The first step, times the root of the summed squares of the couplings on a qubit.
constexpr double kFirstTurn = 0.35;
constexpr std::size_t kStencil = 8;
/// Halving the step may gain only this share of what the formula's order promises.
constexpr double kAsymptoticShare = 0.5;

bool is_on_step(double place) { return std::abs(place - std::round(place)) <= 1e-14 * place; }

}  // namespace

Integration first_integration(const PauliSum& hamiltonian, std::span<const double> times) {
  std::vector<double> rates(hamiltonian.num_qubits() + 1);
  hamiltonian.for_each_term([&](const Term& term) {
    for (const Qubit qubit : term.string.support())
      rates[qubit] = std::hypot(rates[qubit], term.coefficient.real());
  });
  const double end = std::ranges::max(times, {}, [](double time) { return std::abs(time); });
  const double pairs = std::ceil(std::abs(end) * std::ranges::max(rates) / kFirstTurn / 2);
  if (!(2 * pairs <= kMostSteps))
    throw BadArgument("times", ": they would take over 100 million steps of this Hamiltonian");
  const std::size_t least = std::max(kStencil, 2 * static_cast<std::size_t>(pairs));
  // A few more steps may fall on all the times.
  std::size_t steps = least;
  const auto falls_on = [&](double time) {
    return time == 0 || is_on_step(time / end * static_cast<double>(steps));
  };
  while (steps < 2 * least && !std::ranges::all_of(times, falls_on)) steps += 2;
  if (steps == 2 * least) steps = least;
  return {2, end / static_cast<double>(steps), steps};
}

Integration finer(const Integration& integration, const Integration& first) {
  if (integration.order == 2 && integration.steps > first.steps)
    return {4, first.time_step, first.steps};
  return {integration.order, integration.time_step / 2, 2 * integration.steps};
}

Integration coarser(const Integration& integration) {
  return {integration.order, 2 * integration.time_step, integration.steps / 2};
}

TimeGrid::TimeGrid(const Integration& integration, std::span<const double> times)
    : integration_(integration),
      wanted_(integration.steps + 1),
      wanted_of_coarser_(integration.steps / 2 + 1) {
  for (const double time : times) {
    double place = time == 0 ? 0 : time / integration.time_step;
    if (is_on_step(place)) place = std::round(place);
    const auto coarse_step = static_cast<std::size_t>(std::ceil(place / 2));
    const Stencil& best =
        points_
            .emplace_back(Point{stencil(place, kStencil),
                                {stencil(place, kStencil - 1), stencil(place, kStencil - 2)},
                                coarse_step})
            .best;
    for (std::size_t k = 0; k < best.weights.size(); ++k) wanted_[best.first + k] = true;
    // The error crosses zero by chance, so it is read at two steps.
    for (const std::size_t step : {coarse_step, std::max<std::size_t>(coarse_step, 1) - 1})
      wanted_of_coarser_[step] = wanted_[2 * step] = true;
  }
}

/// Lagrange's polynomial through the nearest steps.
TimeGrid::Stencil TimeGrid::stencil(double place, std::size_t size) const {
  if (place == std::round(place)) return {static_cast<std::size_t>(place), {1}};
  const std::size_t centered = std::max(static_cast<std::size_t>(place) + 1, size / 2) - size / 2;
  Stencil made{std::min(centered, integration_.steps + 1 - size), std::vector(size, 1.0)};
  const auto step = [&](std::size_t k) { return static_cast<double>(made.first + k); };
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t other = 0; other < size; ++other)
      made.weights[k] *= other == k ? 1 : (place - step(other)) / (step(k) - step(other));
  }
  return made;
}

Answer TimeGrid::read(const Answer& fine, const Answer& coarse, std::size_t numbers) const {
  // For each coarse step and number: the largest distance between the curves up to there.
  std::vector<double> distances(coarse.numbers.size());
  for (std::size_t at = 0; at < distances.size(); ++at) {
    const std::size_t step = at / numbers;
    if (wanted_of_coarser_[step])
      distances[at] = std::abs(fine.numbers[at + step * numbers] - coarse.numbers[at]);
    if (step > 0) distances[at] = std::max(distances[at], distances[at - numbers]);
  }
  const double gain = kAsymptoticShare * ((1 << integration_.order) - 1);

  Answer answer{{.stats = fine.stats}, {}, {}, fine.repeats, fine.gain};
  for (const auto& [best, rougher, coarse_step] : points_) {
    double bound = 0;
    for (std::size_t k = 0; k < best.weights.size(); ++k)
      bound += std::abs(best.weights[k]) * fine.error_bound[best.first + k];
    answer.error_bound.push_back(bound);
    answer.discarded_norm.push_back(fine.discarded_norm[best.first + best.weights.size() - 1]);
    for (std::size_t number = 0; number < numbers; ++number) {
      const auto through = [&](const Stencil& stencil) {
        Complex sum;
        for (std::size_t k = 0; k < stencil.weights.size(); ++k)
          sum += stencil.weights[k] * fine.numbers[(stencil.first + k) * numbers + number];
        return sum;
      };
      answer.numbers.push_back(through(best));
      answer.step_errors.push_back(distances[coarse_step * numbers + number] / gain +
                                   std::max(std::abs(through(best) - through(rougher[0])),
                                            std::abs(through(best) - through(rougher[1]))));
    }
  }
  return answer;
}

}  // namespace paulium::engine
