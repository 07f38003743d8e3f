#include "methods/ground/flow_record.hpp"

#include <algorithm>
#include <cmath>

#include "files/saved_program.hpp"

namespace paulium::engine {
namespace {

/// A flow ends where its variance is this many squares of the discarded norm. Past that it fits its
/// own noise, and the energy drifts down.
constexpr double kNoisyVariance = 3;
/// Truncation can make up states that lie some discarded norms below the true ones.
constexpr double kMadeUpDepth = 10;
/// The line goes through the points whose variance is within this factor of the last.
constexpr double kFittedRange = 6;

}  // namespace

void FlowRecord::add(const FlowPoint& point) {
  points.push_back(point);
  // The variance rises on the way down from an excited state.
  if (point.variance < result().variance ||
      point.energy < result().energy - kMadeUpDepth * point.discarded_norm)
    best = points.size() - 1;
  // Where much is hidden, the whole variance stops falling sooner.
  const double least = std::max(kNoisyVariance, hidden_share / 2);
  has_ended |= seen_variance() <= least * std::pow(point.discarded_norm, 2);
}

double FlowRecord::seen_variance() const {
  return result().variance - hidden_share * std::pow(result().discarded_norm, 2);
}

double FlowRecord::extrapolated() const {
  std::size_t first = best;
  while (first > 0 && points[first].variance < kFittedRange * result().variance) --first;
  const std::span fitted(&points[first], best + 1 - first);
  double mean = 0;
  for (const FlowPoint& point : fitted) mean += point.variance / static_cast<double>(fitted.size());
  double rise = 0;
  double run = 0;
  for (const FlowPoint& point : fitted) {
    rise += (point.variance / mean - 1) * (point.energy - result().energy);
    run += (point.variance / mean - 1) * (point.variance - mean);
  }
  // A state that is mostly the ground state lies within its standard deviation of it.
  const double fall = rise > 0 && run > 0 ? rise / run * result().variance : 0;
  return result().energy - std::min(fall, std::sqrt(result().variance));
}

double uncertainty_of(const FlowRecord& flow, const FlowRecord* coarser, bool breaks_symmetry) {
  const FlowPoint& point = flow.result();
  if (point.variance == 0) return 0;
  const double extrapolated = flow.extrapolated();
  const double fall = point.energy - extrapolated;
  // These two have no line to go by.
  if (flow.best < 2 || fall == 0)
    return flow.has_ended && flow.best > 0 ? std::sqrt(point.variance) : INFINITY;
  const double drift = coarser != nullptr ? extrapolated - coarser->extrapolated() : fall;
  // Single dropped terms shift the energy by about so much, in either direction.
  const double noise = std::min(10 * flow.threshold, 2 * point.discarded_norm);
  // The state's partner under the symmetry couples to it by terms that truncation never sees.
  const double tunnelling = breaks_symmetry ? 2 * point.discarded_norm : 0;
  return std::hypot(std::hypot(1.5 * fall, drift), noise, tunnelling);
}

void FlowRecord::put(WordStream& stream) const {
  stream.put(threshold, hidden_share, best, confinement, has_ended, seconds, points.size());
  for (const FlowPoint& point : points) {
    stream.put(point.rotations, point.terms, point.energy, point.variance, point.error_bound,
               point.discarded_norm);
  }
  stream.put(rotations.size());
  for (const FlowRotation& rotation : rotations) {
    stream.put(rotation.angle);
    put_string(stream, rotation.generator);
  }
}

FlowRecord FlowRecord::get(WordStream& stream) {
  FlowRecord record;
  stream.get(record.threshold, record.hidden_share, record.best, record.confinement,
             record.has_ended, record.seconds);
  record.points.resize(stream.get_count());
  for (FlowPoint& point : record.points) {
    stream.get(point.rotations, point.terms, point.energy, point.variance, point.error_bound,
               point.discarded_norm);
  }
  record.rotations.resize(stream.get_count());
  for (FlowRotation& rotation : record.rotations) {
    stream.get(rotation.angle);
    rotation.generator = get_string(stream);
  }
  if (record.best >= record.points.size() || record.result().rotations > record.rotations.size())
    WordStream::refuse();
  return record;
}

}  // namespace paulium::engine
