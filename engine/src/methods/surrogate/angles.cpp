#include "methods/surrogate/angles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

namespace paulium::engine {

double LinearAngle::at(const double* point) const {
  double angle = constant;
  for (const auto& [parameter, factor] : multiples) angle += factor * point[parameter];
  if (!std::isfinite(angle))
    throw std::invalid_argument("an angle is NaN or infinite at that point");
  return angle;
}

std::pair<double, double> sine_and_shrink(double angle) {
  const double half = std::sin(angle / 2);
  return {std::sin(angle), -2 * half * half};
}

std::vector<double> recorded_points(const Region& region) {
  constexpr std::size_t kParts = kRecordedPoints - 2;
  constexpr double kWidestRadius = 1e6;
  const double radius = std::min(region.radius, kWidestRadius);
  const std::size_t count = region.around.size();
  std::vector<double> points(kRecordedPoints * count);
  for (std::size_t k = 0; k < count; ++k) {
    Word random = mix(1, k);
    const auto draw = [&] {
      return std::ldexp(static_cast<double>((random = mix(random, 1)) >> 12), -52);
    };
    std::array<double, kParts> parts{};
    std::iota(parts.begin(), parts.end(), 0);
    points[k] = region.around[k];
    for (std::size_t p = kParts; p > 0; --p) {
      std::swap(parts[p - 1], parts[static_cast<std::size_t>(draw() * static_cast<double>(p))]);
      points[p * count + k] =
          region.around[k] + radius * (2 * (parts[p - 1] + draw()) / kParts - 1);
    }
    const double outward = region.around[k] != 0 ? region.around[k] : draw() - 0.5;
    points[(kParts + 1) * count + k] =
        region.around[k] + std::copysign(radius * (1 - draw() / 16), outward);
  }
  return points;
}

std::vector<LinearAngle> list_angles(Operations& program, const Circuit& circuit,
                                     std::span<const std::string> parameters) {
  std::map<std::string_view, std::uint32_t> places;
  for (const std::string& name : parameters) places.emplace(name, places.size());
  std::vector<const Angle*> written;
  for (const Gate& gate : circuit.gates()) {
    if (gate.kind == GateKind::rotation) written.push_back(&gate.angle);
  }
  std::vector<LinearAngle> angles(1);
  std::map<LinearAngle, std::size_t> known;
  for (Operation& operation : program) {
    if (operation.kind != Operation::Kind::rotation) continue;
    const Angle& angle = *written[operation.derivative.angle];
    LinearAngle linear{angle.constant};
    for (const auto& [name, factor] : angle.multiples)
      linear.multiples.emplace_back(places[name], factor);
    const auto [entry, is_new] = known.try_emplace(linear, angles.size());
    if (is_new) angles.push_back(std::move(linear));
    operation.derivative.angle = entry->second;
  }
  return angles;
}

std::vector<AnglePoints> angles_at(std::span<const double> points,
                                   std::span<const LinearAngle> angles, Operations& program) {
  std::vector<AnglePoints> all(angles.size());
  for (std::size_t k = 0; k < angles.size(); ++k) {
    AnglePoints& angle = all[k];
    for (std::size_t p = 0; p < kRecordedPoints; ++p) {
      const double* const point = points.data() + p * points.size() / kRecordedPoints;
      std::tie(angle.sine[p], angle.shrink[p]) = sine_and_shrink(angles[k].at(point));
      angle.most_sine = std::max(angle.most_sine, std::abs(angle.sine[p]));
      angle.most_shrink = std::max(angle.most_shrink, -angle.shrink[p]);
    }
  }
  for (Operation& operation : program) {
    if (operation.kind != Operation::Kind::rotation) continue;
    const AnglePoints& angle = all[operation.derivative.angle];
    operation.sin = angle.most_sine;
    operation.cos = 0;
    for (const double shrink : angle.shrink)
      operation.cos = std::max(operation.cos, std::abs(1 + shrink));
  }
  return all;
}

}  // namespace paulium::engine
