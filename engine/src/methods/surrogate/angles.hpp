#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/recording/edge_log.hpp"
#include "paulium/engine/surrogate.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

/// An angle whose parameters go by their places in a point.
struct LinearAngle {
  double at(const double* point) const;
  bool operator<(const LinearAngle& other) const {
    return std::tie(constant, multiples) < std::tie(other.constant, other.multiples);
  }

  double constant = 0;
  std::vector<std::pair<std::uint32_t, double>> multiples{};
};

/// The sine, and the cosine less 1.
std::pair<double, double> sine_and_shrink(double angle);

/// The `kRecordedPoints` points, one after another. The first is the centre. The last is near the
/// corner that is farthest from zero, where products of many sines are largest. Among the others,
/// each parameter takes one value in each of as many parts of its range, and in no relation to the
/// rest.
std::vector<double> recorded_points(const Region& region);

/// Lists the different angles of a program that was compiled for a surrogate, and makes each
/// rotation name its place there. The first is 0.
std::vector<LinearAngle> list_angles(Operations& program, const Circuit& circuit,
                                     std::span<const std::string> parameters);

/// Also gives each rotation the largest cosine and sine that it has, for the planner.
std::vector<AnglePoints> angles_at(std::span<const double> points,
                                   std::span<const LinearAngle> angles, Operations& program);

}  // namespace paulium::engine
