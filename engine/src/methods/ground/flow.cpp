#include "methods/ground/flow.hpp"

#include <algorithm>
#include <cmath>

#include "methods/rounding.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// The share of its own best angle that a rotation takes. The others of its batch move it too, and
/// smaller angles make fewer terms.
constexpr double kAngleShare = 0.6;
/// No gap counts as less than this share of their mean. Truncation spoils the gaps of distant
/// states, and a small one would turn noise into a large rotation.
constexpr double kLeastGapShare = 0.25;
/// A coupling of fewer thresholds cannot be told from noise.
constexpr double kLeastSlope = 2;

double gain_of(const Excitation& excitation) {
  const double slope = std::abs(excitation.slope);
  return slope / (std::hypot(slope, excitation.gap / 2) + excitation.gap / 2) * slope;
}

}  // namespace

Flow::Flow(Run& run, const PauliSum& hamiltonian, double threshold)
    : record{threshold},
      run_(run),
      hamiltonian_(hamiltonian - hamiltonian.trace()),
      norm_(hamiltonian_.norm()),
      qubits_(qubits_in_use(run, hamiltonian).size()),
      truncation_({.threshold = threshold, .max_memory = run.options().max_memory}),
      loop_(run, truncation_, {.qubits = hamiltonian.num_qubits()}),
      first_energy_(hamiltonian.expectation("0").real()) {
  truncation_.expect_sizes_up_to(norm_);
}

void Flow::start() {
  loop_.start(hamiltonian_);
  terms_ = loop_.terms().take();
  look();
  record_point(first_energy_);
}

void Flow::restore(RawSum terms, FlowRecord saved) {
  record = std::move(saved);
  const FlowPoint& last = record.points.back();
  if (run_.comm().rank() == 0) truncation_.dropped = {last.error_bound / 2, last.discarded_norm};
  terms_ = std::move(terms);
  look();
}

void Flow::look() {
  size_ = transport::reduced(run_.comm(), terms_.terms.size(), transport::Reduction::sum);
  excitations_ = excitations_of(loop_.terms().router(), terms_, 2 * qubits_, norm_);
}

void Flow::record_point(double energy) {
  const Dropped dropped = dropped_on_all_ranks(run_, truncation_);
  const double norm = steady(dropped.norm());
  // A dropped term is counted with its value at the end of its batch, and may end with the
  // opposite.
  record.add({record.rotations.size(), size_, energy,
              excitations_.variance + record.hidden_share * norm * norm, 2 * dropped.sum(), norm});
  record.has_ended |= std::ranges::none_of(excitations_.strongest, [&](const Excitation& one) {
    return std::abs(one.slope) > kLeastSlope * truncation_.threshold();
  });
}

RotationBatch Flow::choose_batch() {
  std::vector<Excitation> candidates = excitations_.strongest;
  double weight = 0;
  double gaps = 0;
  for (const Excitation& one : candidates) {
    weight += one.slope * one.slope;
    gaps += one.slope * one.slope * std::max(one.gap, 0.0);
  }
  for (Excitation& one : candidates) one.gap = std::max(one.gap, kLeastGapShare * gaps / weight);
  std::ranges::stable_sort(candidates, std::greater(), gain_of);
  RotationBatch batch(terms_.layout, qubits_);
  for (Excitation& one : candidates) {
    if (std::abs(one.slope) > truncation_.threshold())
      batch.add({std::move(one.generator), -kAngleShare * std::atan2(2 * one.slope, one.gap)});
  }
  return batch;
}

void Flow::step() {
  constexpr int kMostHalvings = 5;
  constexpr double kRounding = 1e-12;
  RotationBatch batch = choose_batch();
  double change = batch.energy_after(run_, terms_.terms) - excitations_.energy;
  for (int k = 0; k < kMostHalvings && change > kRounding * norm_; ++k) {
    batch.scale_angles(0.5);
    change = batch.energy_after(run_, terms_.terms) - excitations_.energy;
  }
  Operations operations;
  for (const FlowRotation& rotation : batch.rotations()) {
    operations.push_back({.generator = rotation.generator,
                          .cos = std::cos(rotation.angle),
                          .sin = std::sin(rotation.angle)});
  }
  loop_.go_on(std::move(terms_), record.rotations.size());
  loop_.enter(std::make_shared<Program>(std::move(operations)));
  while (!loop_.finished()) loop_.run_stage();
  terms_ = loop_.terms().take();
  look();
  record.rotations.insert(record.rotations.end(), batch.rotations().begin(),
                          batch.rotations().end());
  record_point(record.points.back().energy + change);
}

}  // namespace paulium::engine
