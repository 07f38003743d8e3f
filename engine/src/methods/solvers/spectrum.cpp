// What Lanczos coefficients say of an operator's dynamics. They are the hoppings of a chain, on
// whose first site the operator starts.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "paulium/engine/solvers.hpp"

namespace paulium {
namespace {

/// A coefficient is known if its uncertainty is at most this share of it.
constexpr double kKnownWithin = 0.05;

struct Chain {
  /// With the first `count` of the coefficients. An unknown diagonal entry repeats the last.
  Chain(const Lanczos& lanczos, std::size_t count)
      : diagonal(lanczos.a),
        hoppings(lanczos.b.begin(), lanczos.b.begin() + std::ptrdiff_t(count)) {
    diagonal.resize(count + 1, diagonal.empty() ? 0 : diagonal.back());
  }

  std::vector<double> diagonal;
  std::vector<double> hoppings;
};

/// One implicit QR step on the sites `first` to `last`. Each rotation also acts on `start`.
void chase_bulge(Chain& chain, std::size_t first, std::size_t last, std::vector<double>& start) {
  auto& [d, e] = chain;
  const double half = (d[last - 1] - d[last]) / 2;
  const double root = std::copysign(std::hypot(half, e[last - 1]), half);
  // Wilkinson's shift.
  double x = d[first] - (d[last] - e[last - 1] * (e[last - 1] / (half + root)));
  double bulge = e[first];
  for (std::size_t k = first; k < last; ++k) {
    const double length = std::hypot(x, bulge);
    const double c = length > 0 ? x / length : 1;
    const double s = length > 0 ? bulge / length : 0;
    if (k > first) e[k - 1] = length;
    const double gap = d[k + 1] - d[k];
    const double moved = s * (s * gap + 2 * c * e[k]);
    d[k] += moved;
    d[k + 1] -= moved;
    x = e[k] = c * s * gap + (c * c - s * s) * e[k];
    const double upper = start[k];
    start[k] = c * upper + s * start[k + 1];
    start[k + 1] = c * start[k + 1] - s * upper;
    if (k + 1 == last) break;
    bulge = s * e[k + 1];
    e[k + 1] *= c;
  }
}

/// Leaves the eigenvalues on the diagonal, and returns each mode's amplitude on the first site.
/// Eigen would form whole eigenvectors, in cubic time: 20 times as long for 1,000 coefficients.
std::vector<double> diagonalise(Chain& chain) {
  std::vector<double> start(chain.diagonal.size());
  start[0] = 1;
  double scale = 0;
  for (const double entry : chain.diagonal) scale = std::max(scale, std::abs(entry));
  for (const double entry : chain.hoppings) scale = std::max(scale, std::abs(entry));
  const auto is_cut = [&](std::size_t k) { return std::abs(chain.hoppings[k]) <= 0x1p-53 * scale; };
  for (std::size_t last = chain.hoppings.size(); last > 0;) {
    InterruptHook::poll();
    std::size_t first = last;
    while (first > 0 && !is_cut(first - 1)) --first;
    if (first == last) {
      --last;
    } else {
      chase_bulge(chain, first, last, start);
    }
  }
  return start;
}

std::vector<Complex> returns_of(Chain chain, std::span<const double> times) {
  const auto is_zero = [](double entry) { return entry == 0; };
  const bool is_even = std::all_of(chain.diagonal.begin(), chain.diagonal.end(), is_zero);
  const std::vector<double> start = diagonalise(chain);
  std::vector<Complex> values;
  for (const double time : times) {
    InterruptHook::poll();
    Complex sum;
    for (std::size_t k = 0; k < start.size(); ++k)
      sum += std::polar(start[k] * start[k], chain.diagonal[k] * time);
    values.push_back(is_even ? sum.real() : sum);
  }
  return values;
}

std::vector<double> density_of(const Chain& chain, std::span<const double> omegas,
                               double broadening) {
  std::vector<double> values;
  for (const double omega : omegas) {
    InterruptHook::poll();
    Complex resolvent;
    for (std::size_t k = chain.diagonal.size(); k-- > 0;) {
      const double b = k < chain.hoppings.size() ? chain.hoppings[k] : 0;
      resolvent = 1.0 / (Complex(omega - chain.diagonal[k], broadening) - b * (b * resolvent));
    }
    values.push_back(-resolvent.imag() * std::numbers::inv_pi);
  }
  return values;
}

void require_finite(std::span<const double> numbers, const std::string& name) {
  if (!std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); }))
    throw std::invalid_argument(name + " has an entry that is NaN or infinite");
}

template <class Number, class Evaluate>
Curve<Number> curve_of(const Lanczos& lanczos, Evaluate evaluate) {
  require_finite(lanczos.a, "a");
  require_finite(lanczos.b, "b");
  if (lanczos.b.empty() && !lanczos.closed)
    throw std::invalid_argument("there are no coefficients: run lanczos with 1 or more steps");
  std::vector<double> doubts = lanczos.uncertainty;
  if (doubts.size() != lanczos.b.size()) doubts.assign(lanczos.b.size(), 0);
  std::size_t count = 0;
  while (count < doubts.size() && doubts[count] <= kKnownWithin * std::abs(lanczos.b[count]))
    ++count;
  if (count == 0 && !doubts.empty())
    throw std::invalid_argument("truncation has left no coefficient known: keep more terms");
  Curve<Number> curve{.values = evaluate(Chain(lanczos, count)), .coefficients = count};
  curve.drift.resize(curve.values.size());
  const auto compare_with = [&](Chain other) {
    const std::vector<Number> values = evaluate(std::move(other));
    for (std::size_t k = 0; k < values.size(); ++k)
      curve.drift[k] = std::max(curve.drift[k], std::abs(curve.values[k] - values[k]));
  };
  if (!lanczos.closed || count < doubts.size()) compare_with(Chain(lanczos, count - 1));
  if (count > 0 && doubts[count - 1] > 0) {
    Chain moved(lanczos, count);
    for (std::size_t k = 0; k < count; ++k) moved.hoppings[k] += doubts[k];
    compare_with(std::move(moved));
  }
  return curve;
}

}  // namespace

Curve<Complex> Lanczos::autocorrelation(std::span<const double> times) const {
  require_finite(times, "times");
  // The two chains may agree again by chance, long after both have gone wrong.
  constexpr std::size_t kEarlierTimes = 256;
  double latest = 0;
  for (const double time : times) latest = std::max(latest, std::abs(time));
  std::vector<double> all(times.begin(), times.end());
  for (std::size_t k = 0; k < kEarlierTimes; ++k)
    all.push_back(latest / kEarlierTimes * static_cast<double>(k));
  auto curve =
      curve_of<Complex>(*this, [&](Chain chain) { return returns_of(std::move(chain), all); });
  for (std::size_t k = 0; k < times.size(); ++k) {
    for (std::size_t j = times.size(); j < all.size() && all[j] <= std::abs(times[k]); ++j)
      curve.drift[k] = std::max(curve.drift[k], curve.drift[j]);
  }
  curve.values.resize(times.size());
  curve.drift.resize(times.size());
  return curve;
}

Curve<double> Lanczos::spectral_function(std::span<const double> omegas, double broadening) const {
  require_finite(omegas, "omegas");
  if (!(broadening > 0) || std::isinf(broadening))
    throw std::invalid_argument("broadening must be a finite number above 0");
  return curve_of<double>(
      *this, [&](const Chain& chain) { return density_of(chain, omegas, broadening); });
}

}  // namespace paulium
