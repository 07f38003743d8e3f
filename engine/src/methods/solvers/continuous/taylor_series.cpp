#include "methods/solvers/continuous/taylor_series.hpp"

#include <algorithm>
#include <cmath>

#include "methods/solvers/continuous/step_matrix.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"

namespace paulium::engine {
namespace {

constexpr int kMaxOrder = 30;
/// From this order on, the sum is roughly right.
constexpr int kRoughOrder = 4;
/// Terms this much larger than the operator would lose digits when they cancel.
constexpr double kMaxSwell = 64;
/// Squares are rounded to the last place of this. Their sums are then exact while they are under
/// it, and a step is too long well before that.
constexpr double kGrid = 0x1p12;
constexpr double kMostGrowth = 8;

/// Collective. The sum of `part(number)` over the strings of all ranks, which is a pair.
template <class Part>
Complex sum_over(Run& run, std::size_t end, Part part) {
  constexpr std::size_t kPerTask = 1 << 13;
  PerWorker<ExactComplexSum> sums(run);
  run.parallel(end / kPerTask + 1, [&](std::size_t worker, std::size_t task) {
    for (std::size_t k = task * kPerTask; k < std::min(end, (task + 1) * kPerTask); ++k) {
      if (const Complex value = part(k); value != 0.0) sums[worker].add(value);
    }
  });
  return total(run, sums);
}

}  // namespace

TaylorSum sum_series(Run& run, const Links& links, Subspace& space, const TaylorStep& step,
                     const std::function<void(std::span<const Column>)>& visit) {
  const StepMatrix matrix(run, links, space, step.length);
  const std::span leaks = matrix.leaks();
  std::vector<Column> term = space.take_coefficients();
  const auto strings = static_cast<double>(space.size_on_all_ranks());
  TaylorSum sum{.total = term};
  sum.links = static_cast<double>(
                  transport::reduced(run.comm(), matrix.links_tried(), transport::Reduction::sum)) /
              strings;
  std::vector<Column> next(matrix.mixes_parts() ? term.size() : 1, Column(term[0].size()));
  // A bound on the mean size of each coefficient over the step.
  Column mean(space.own_end());
  for (const Column& column : term) {
    for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += std::abs(column[k]);
  }
  const double root = std::sqrt(step.copies);
  // The share of the norm that damping takes. The series may end at terms that are small beside it.
  const auto damped_share = [&] {
    const auto part = [&](std::size_t k) {
      double squares = 0;
      for (const Column& column : sum.total)
        squares += column[k] / step.size * (column[k] / step.size);
      return squares * std::min(leaks[k].damping, 1.0);
    };
    return sum_over(run, space.own_end(), part).real() * step.copies;
  };

  double enough = step.tolerance;
  double norm = step.size;
  for (int order = 1; sum.order == 0; ++order) {
    const double factor = 1.0 / order;
    const double later = 1.0 / (order + 1);
    const double unit = norm / root;
    double squares = 0;
    for (Column& column : term) space.exchange(column);
    for (std::size_t c = 0; c < term.size(); ++c) {
      double* const to = next[c % next.size()].data();
      double* const total = sum.total[c].data();
      double* const means = mean.data();
      squares += matrix.multiply(term, c, [=](double& state, std::size_t k, double product) {
        const double value = to[k] = factor * product;
        total[k] += value;
        means[k] += later * std::abs(value);
        state += (value / unit * (value / unit) + kGrid) - kGrid;
      });
      if (!matrix.mixes_parts()) std::swap(term[c], next[0]);
    }
    if (matrix.mixes_parts()) std::swap(term, next);
    const double growth =
        std::sqrt(transport::reduced(run.comm(), squares, transport::Reduction::sum) +
                  strings * kGrid * 0x1p-52);
    norm *= growth;
    if (order == 1) sum.change = growth;
    if (!(growth <= kMostGrowth) || norm > kMaxSwell * step.size || order > kMaxOrder) return sum;
    visit(term);
    if (order == kRoughOrder)
      enough = std::max(enough, std::min(damped_share(), 0.1) * step.size / 2);
    if (norm <= enough) sum.order = order;
    run.report_again();
  }

  const double remainder = norm > step.tolerance ? 2 : 0;
  const Complex lost =
      step.copies * sum_over(run, space.own_end(), [&](std::size_t k) {
        double last = 0;
        for (const Column& column : term) last += remainder * std::abs(column[k]) / step.size;
        const double share = mean[k] / step.size;
        return Complex(share * leaks[k].sum + last, share * share * leaks[k].squares + last * last);
      });
  sum.lost = {lost.real() * step.size, std::sqrt(lost.imag()) * step.size};
  return sum;
}

}  // namespace paulium::engine
