#include "methods/ground/ground_job.hpp"

#include <algorithm>
#include <cmath>

#include "methods/rounding.hpp"
#include "paulium/engine/propagate.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/state_frame.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// From one flow's threshold to the next one's. That takes about eight times as long.
constexpr double kThresholdRatio = 2.5;
/// A given threshold has so many flows before it, which take a seventh of its time.
constexpr int kCoarserFlows = 2;
/// Over the largest amplitude.
constexpr double kFirstThreshold = 0.01;
/// An uncertainty of this share of the norm ends the call.
constexpr double kExact = 1e-10;
constexpr double kEnergyRounding = 1e-14;
constexpr double kMostHiddenShare = 10;
constexpr std::size_t kMostPenalty = 12;
constexpr double kSecondsBetweenWatches = 0.5;
/// Of what a checkpoint holds.
constexpr Word kStateVersion = 1;

}  // namespace

GroundJob::GroundJob(Run& run, const PauliSum& hamiltonian, const ProductState& state,
                     const FlowGoal& goal)
    : run_(run),
      hamiltonian_(hamiltonian),
      state_(state),
      goal_(goal),
      charges_(run, hamiltonian, state),
      norm_((hamiltonian - hamiltonian.trace()).norm()) {
  // A chemical potential may have cancelled a field, up to rounding.
  breaks_symmetry_ =
      has_broken_symmetry(charges_.confined(0).truncate({.threshold = kExact * norm_}));
  Router router(run);
  const Layout layout = Layout::canonical(qubits_in_use(run, hamiltonian));
  const Excitations first =
      excitations_of(router, {layout, share_of(run, hamiltonian, layout)}, 1, norm_);
  unrotated_.add({0, hamiltonian.size(), first.energy, first.variance});
  unrotated_.has_ended = std::sqrt(first.variance) <= kEnergyRounding * norm_;
  for (const Excitation& one : first.strongest)
    first_threshold_ = std::max(first_threshold_, kFirstThreshold * std::abs(one.slope));
  // Amplitudes take a copy of the terms, with wider rows.
  run.memory.give_terms(0.3);
}

std::optional<double> GroundJob::next_threshold() const {
  if (unrotated_.has_ended || run_.stats.memory_limited || penalty_ > kMostPenalty)
    return std::nullopt;
  if (const double given = run_.options().threshold; given > 0) {
    if (flows_ > kCoarserFlows) return std::nullopt;
    return given * std::pow(kThresholdRatio, kCoarserFlows - static_cast<int>(flows_));
  }
  if (ended_.empty()) return to_two_digits(first_threshold_);
  const FlowRecord& last = ended_.back();
  if (std::min(uncertainty(last), 1e3 * last.threshold) <= kExact * norm_) return std::nullopt;
  const double growth = std::clamp(last.seconds / ended_.front().seconds, 4.0, 12.0);
  const double room = (goal_.seconds - seconds_) / last.seconds;
  // Where only one more flow fits, it takes all the time that is left.
  const double steps = room > growth * (1 + growth / 2) ? 1 : std::log(room) / std::log(growth);
  if (!(steps > 0.2)) return std::nullopt;
  return to_two_digits(last.threshold / std::pow(kThresholdRatio, steps));
}

bool GroundJob::finished() const {
  return seconds_ + seconds_of_step_ >= goal_.seconds || (!flow_ && !next_threshold());
}

/// By the circuit of the last flow but one, at the threshold of the last. That takes about a
/// fiftieth of the next flow's time.
double GroundJob::measure_hidden_share(const PauliSum& confined) const {
  const FlowRecord& coarse = ended_.front();
  const Options& given = run_.options();
  const Result finer = propagate(confined, circuit_of(coarse, ProductState("0")),
                                 {.threshold = ended_.back().threshold,
                                  .max_memory = given.max_memory,
                                  .reorder = false,
                                  .threads = given.threads,
                                  .comm = run_.comm(),
                                  .stop_token = given.stop_token});
  const double regained =
      std::pow(coarse.result().discarded_norm, 2) - std::pow(steady(finer.discarded_norm), 2);
  if (regained <= 0) return coarse.hidden_share;
  return std::clamp((finer.op.variance("0") - coarse.seen_variance()) / regained, 1.0,
                    kMostHiddenShare);
}

void GroundJob::advance() {
  if (flow_) return flow_->step();
  const PauliSum confined = charges_.confined(penalty_);
  Flow& flow = flow_.emplace(run_, confined, next_threshold().value());
  if (ended_.size() == 2) flow.record.hidden_share = measure_hidden_share(confined);
  flow.start();
}

void GroundJob::check_flow() {
  FlowRecord& record = flow_->record;
  const std::optional<double> added = charges_.check(
      circuit_of(record, ProductState("0")), record.result().variance, record.threshold, penalty_);
  record.confinement = added.value_or(0);
  // One that the time has cut short may go on in a later call.
  if (added && !record.has_ended) return;
  if (added && ended_.size() == 2) ended_.erase(ended_.begin());
  if (added) ended_.push_back(std::move(record));
  ++(added ? flows_ : penalty_);
  flow_.reset();
}

void GroundJob::step() {
  const double share = std::isinf(goal_.seconds) ? 0 : seconds_ / goal_.seconds;
  run_.report(static_cast<std::size_t>(kPercent * share), kPercent,
              flow_ ? flow_->record.points.back().terms : hamiltonian_.size());
  const auto tick = [&] {
    const double now = transport::reduced(run_.comm(), run_.seconds(), transport::Reduction::max);
    const double before = std::exchange(seconds_, earlier_seconds_ + now);
    return seconds_ - before;
  };
  advance();
  flow_->record.seconds += seconds_of_step_ = tick();
  if (flow_->record.has_ended || seconds_ + seconds_of_step_ >= goal_.seconds) {
    check_flow();
    tick();
  }
  if (!goal_.watch || (flow_ && seconds_ < watched_at_ + kSecondsBetweenWatches)) return;
  watched_at_ = seconds_;
  const GroundState best = result();
  run_.comm().call_back([&] { goal_.watch(best); });
}

double GroundJob::uncertainty(const FlowRecord& flow) const {
  const FlowRecord* coarser = nullptr;
  for (const FlowRecord& other : ended_) {
    if (other.threshold > flow.threshold) coarser = &other;
  }
  const double rounding = kEnergyRounding * (norm_ + std::abs(flow.result().energy));
  return rounding + (unrotated_.has_ended ? 0 : uncertainty_of(flow, coarser, breaks_symmetry_));
}

Circuit GroundJob::circuit_of(const FlowRecord& flow, const ProductState& state) const {
  Circuit circuit(hamiltonian_.num_qubits());
  for (std::size_t k = flow.result().rotations; k-- > 0;) {
    const auto& [generator, angle] = flow.rotations[k];
    const PauliProduct real = StateFrame::leave(generator, state);
    circuit.pauli_rotation(real.phase == 0 ? angle : -angle, real.string);
  }
  return circuit;
}

GroundState GroundJob::result() const {
  const FlowRecord* best = ended_.empty() ? &unrotated_ : &ended_.back();
  if (flow_) {
    // Both count their hidden variance by the newer measurement.
    const FlowRecord& begun = flow_->record;
    const double hidden = begun.hidden_share * std::pow(best->result().discarded_norm, 2);
    if (begun.result().variance < best->seen_variance() + hidden) best = &begun;
  }
  if (best->best == 0) best = &unrotated_;
  const FlowPoint& point = best->result();
  return {
      {point.error_bound + best->confinement, point.discarded_norm, run_.final_stats()},
      point.energy,
      point.variance,
      best->extrapolated(),
      uncertainty(*best),
      circuit_of(*best, state_),
      best->threshold,
      {best->points.begin(), best->points.begin() + static_cast<std::ptrdiff_t>(best->best) + 1}};
}

Snapshot GroundJob::snapshot() const {
  Snapshot snapshot{{view_of(flow_ ? flow_->terms() : no_terms_)}};
  snapshot.stream.put(kStateVersion, seconds_, seconds_of_step_, flows_, penalty_,
                      flow_.has_value(), ended_.size());
  for (const FlowRecord& record : ended_) record.put(snapshot.stream);
  if (flow_) flow_->record.put(snapshot.stream);
  return snapshot;
}

void GroundJob::restore(Archive& saved) {
  Word version = 0;
  saved.stream.get(version);
  if (version != kStateVersion) WordStream::refuse();
  bool has_flow = false;
  saved.stream.get(earlier_seconds_, seconds_of_step_, flows_, penalty_, has_flow);
  seconds_ = earlier_seconds_;
  for (std::size_t count = saved.stream.get_count(); count > 0; --count) {
    ended_.push_back(FlowRecord::get(saved.stream));
    run_.stats.resumed_from_gate += ended_.back().rotations.size();
  }
  if (!has_flow) return;
  FlowRecord record = FlowRecord::get(saved.stream);
  run_.stats.resumed_from_gate += record.rotations.size();
  flow_.emplace(run_, charges_.confined(penalty_), record.threshold);
  flow_->restore(std::move(saved.sums[0]), std::move(record));
}

}  // namespace paulium::engine
