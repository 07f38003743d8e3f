#include "methods/centered/frames.hpp"

#include <algorithm>
#include <cmath>

namespace paulium::engine {
namespace {

using Axes = std::array<Spin, 3>;

/// The axis that follows the mean. So only Z has one.
constexpr unsigned kAlong = 1;
/// A letter weighs a discount times √(1 - |m|²), for a mean m: a pure qubit has no correlations. On
/// the accuracy study, that gives three quarters of the error of weights that also read the
/// letter's own mean, and discounts from 0.55 to 0.8 do about equally well.
constexpr double kDiscount = 0.7;
constexpr double kLeastImpurity = 0.02;
/// A shorter mean may be only the guide's noise, and counts as 0. So Clifford circuits make no
/// terms.
constexpr double kLeastMean = 0.15;
/// A gate that leaves less of the old axes than this says nothing of the new ones.
constexpr double kLeastTrace = 0.2;

double length(const Spin& spin) { return std::sqrt(dot(spin, spin)); }
Spin scaled(double factor, const Spin& spin) {
  return {factor * spin[0], factor * spin[1], factor * spin[2]};
}
Spin mixed(double a, const Spin& u, double b, const Spin& v) {
  return {a * u[0] + b * v[0], a * u[1] + b * v[1], a * u[2] + b * v[2]};
}
Spin cross(const Spin& u, const Spin& v) {
  return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

/// With this unit vector in the middle, and the others near the laboratory's.
Axes axes_around(const Spin& along) {
  const auto size = [](double component) { return std::abs(component); };
  Spin far{};
  far[std::ranges::min_element(along, {}, size) - along.begin()] = 1;
  Spin first = mixed(1, far, -dot(far, along), along);
  first = scaled(1 / length(first), first);
  return {first, along, cross(first, along)};
}

/// Where the gate takes a small step along each old axis, with its other qubits at their means.
Axes carried_axes(const CenteredMap& map, unsigned place) {
  const Transfer& gate = *map.gate;
  Axes carried{};
  for (unsigned to = 0; to < gate.size(); ++to) {
    const unsigned own = to >> 2 * place & 3;
    if (own == 0) continue;
    double others = 1;
    for (unsigned q = 0; q < gate.arity(); ++q) {
      if (const unsigned letter = to >> 2 * q & 3; q != place && letter != 0)
        others *= map.before[q]->mean[letter - 1];
    }
    for (unsigned p = 0; p < 3; ++p) {
      const double slope = others * gate(to, (p + 1) << 2 * place);
      for (unsigned k = 0; k < 3; ++k) carried[k][p] += slope * map.before[place]->axes[k][own - 1];
    }
  }
  return carried;
}

/// The axes nearest to the carried ones, of which one lies along the mean. In them, a weak gate
/// leaves a term nearly as it is, and so makes few others.
Axes nearest_axes(const Axes& carried, const Spin& mean) {
  const bool polarised = mean != Spin{};
  const auto merit = [&](unsigned k) {
    const double size = polarised ? std::abs(dot(carried[k], mean)) : length(carried[k]);
    // A letter that changes its axis makes all its terms anew.
    return k == kAlong ? 1.5 * size : size;
  };
  const unsigned follower =
      std::max({kAlong, 0U, 2U}, [&](unsigned a, unsigned b) { return merit(a) < merit(b); });
  const Spin& old = carried[follower];
  const double scale = std::max({length(carried[0]), length(carried[1]), length(carried[2])});
  if (!polarised && scale < 1e-6) return SiteBasis().axes;
  const Spin& along = polarised ? mean : old;
  Axes axes = axes_around(scaled((dot(along, old) < 0 ? -1 : 1) / length(along), along));
  const Spin& u = carried[(follower + 2) % 3];
  const Spin& v = carried[(follower + 1) % 3];
  const double cos = dot(axes[0], u) + dot(axes[2], v);
  const double sin = dot(axes[2], u) - dot(axes[0], v);
  const double trace = std::sqrt(cos * cos + sin * sin);
  if (trace <= std::max(1e-6, 2 * kLeastTrace * scale)) return axes;
  axes[0] = mixed(cos / trace, axes[0], sin / trace, axes[2]);
  axes[2] = cross(axes[0], axes[1]);
  return axes;
}

}  // namespace

SiteBasis state_basis(const Bloch& state) {
  SiteBasis basis{.mean = {state[0], state[2], state[1]}, .weight = 0, .discount = kDiscount};
  if (const double size = length(basis.mean); size > 1e-6)
    basis.axes = axes_around(scaled(1 / size, basis.mean));
  return basis;
}

SiteBasis basis_after(const CenteredMap& map, unsigned place, Spin mean) {
  mean = scaled(length(mean) < kLeastMean ? 0 : 1 / std::max(1.0, length(mean)), mean);
  // Gates as strong as a CNOT make states such as GHZ, in which long strings have their full value.
  // So from the first of those on, a qubit's letters have no discount.
  double cnot_share = map.strength;
  for (int squarings = 0; squarings < 4; ++squarings) cnot_share *= cnot_share;
  const double discount =
      std::max(map.before[place]->discount, kDiscount + (1 - kDiscount) * cnot_share);
  return {nearest_axes(carried_axes(map, place), mean), mean,
          discount * std::sqrt(std::max(1 - dot(mean, mean), kLeastImpurity)), discount};
}

double strength_of(const Transfer& gate) {
  double spread = 0;
  for (unsigned q = 0; q < gate.arity(); ++q) {
    for (unsigned to = 0; to < gate.size(); ++to) {
      for (unsigned letter = 1; letter < 4 && (to & ~(3U << 2 * q)) != 0; ++letter)
        spread += gate(to, letter << 2 * q) * gate(to, letter << 2 * q);
    }
  }
  return std::min(1.0, std::sqrt(spread / static_cast<double>(2 * gate.arity())));
}

}  // namespace paulium::engine
