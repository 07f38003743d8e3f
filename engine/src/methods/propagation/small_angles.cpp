#include "methods/propagation/small_angles.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "paulium/algebra/channel.hpp"
#include "rules/rule.hpp"

namespace paulium::engine {
namespace {

/// The suggested threshold keeps the branches of terms down to this share of the largest.
constexpr double kBranchingShare = 1e-3;
/// A rotation with a larger branch is not a small step, however coarse the threshold.
constexpr double kSmallShare = 0.05;

/// The hash of a rotation's generator, or the qubits of a matrix.
using Axis = std::pair<std::size_t, std::vector<Qubit>>;

/// The largest entry that is not the largest of its column.
double second_largest(const Transfer& matrix) {
  double most = 0;
  for (unsigned from = 0; from < matrix.size(); ++from) {
    double first = 0;
    for (unsigned to = 0; to < matrix.size(); ++to) {
      const double size = std::abs(matrix(to, from));
      most = std::max(most, std::min(first, size));
      first = std::max(first, size);
    }
  }
  return most;
}

/// For a gate that splits a term: the size of the smaller part, as a share of the term.
class BranchShares {
 public:
  double operator()(double cos, double sin) const { return std::min(std::abs(cos), std::abs(sin)); }
  double operator()(const Transfer& matrix) {
    const auto [entry, added] = known_.try_emplace(&matrix);
    if (added) entry->second = second_largest(matrix);
    return entry->second;
  }

 private:
  std::unordered_map<const Transfer*, double> known_;
};

}  // namespace

double threshold_for_branch(double branch) {
  return std::pow(10.0, std::floor(std::log10(kBranchingShare * branch)));
}

void SmallAngles::survey() {
  BranchShares share_of;
  for (const Gate& gate : circuit_.gates()) {
    if (!gate.channel && gate.generator.is_identity()) continue;
    const double angle = gate.angle.constant;
    const double share = gate.channel ? share_of(gate.channel->heisenberg())
                                      : share_of(std::cos(angle), std::sin(angle));
    if (share <= kCliffordTolerance) continue;
    if (!gate.channel || gate.channel->matrices().size() == 1) shares_.push_back(share);
    branching_.emplace_back(&gate, share);
  }
  std::sort(shares_.begin(), shares_.end());
  sums_.resize(shares_.size() + 1);
  std::partial_sum(shares_.begin(), shares_.end(), sums_.begin() + 1);
}

void SmallAngles::find_processes() {
  std::map<Axis, Process> processes;
  for (const auto& [gate, share] : branching_) {
    Process& process =
        processes[{gate->generator.hash(), gate->channel ? gate->qubits : std::vector<Qubit>()}];
    process = {std::max(process.largest_share, share), process.turn + share};
  }
  for (const auto& [axis, process] : processes) processes_.push_back(process);
}

double SmallAngles::lost_by_most(double largest, double least, double repeats) const {
  const std::size_t small =
      std::partition_point(shares_.begin(), shares_.end(),
                           [&](double share) { return share * largest < least; }) -
      shares_.begin();
  const double branches = sums_[small] * largest;
  if (2 * small <= shares_.size() || branches * repeats < least) return 0;
  return branches / static_cast<double>(small);
}

double SmallAngles::lost_by_one(double largest, double least, double repeats) {
  double weak_turn = 0;
  for (const auto& [gate, share] : branching_) weak_turn += share * largest < least ? share : 0;
  if (weak_turn * repeats < kMaterialTurn) return 0;
  if (processes_.empty()) find_processes();
  double weakest = least;
  for (const Process& process : processes_) {
    if (process.turn * repeats >= kMaterialTurn &&
        process.turn * repeats >= kMarginalBranch * process.largest_share) {
      weakest = std::min(weakest, process.largest_share * largest);
    }
  }
  return weakest < least ? weakest : 0;
}

double SmallAngles::suggest_threshold(double largest, const Options& options, double error_bound,
                                      std::size_t repeats) {
  // A branch has a weight of 1 or more, as a rule.
  const double threshold = options.threshold / options.weight_decay;
  const Rule rule(threshold);
  // An error within the threshold is one that the caller has accepted.
  if (threshold == 0 || rule.drops(error_bound) || rule.drops(largest)) return 0;
  const std::lock_guard lock(mutex_);
  if (sums_.empty()) survey();
  const auto times = static_cast<double>(repeats);
  double branch = lost_by_most(largest, threshold, times);
  if (branch == 0 && error_bound >= kMaterialTurn * largest)
    branch = lost_by_one(largest, threshold, times);
  if (branch == 0 && error_bound > largest / 2)
    branch =
        lost_by_most(largest, std::min(kMarginalBranch * threshold, kSmallShare * largest), times);
  return branch > 0 ? threshold_for_branch(branch * options.weight_decay) : 0;
}

double build_up(const Program& program, std::size_t steps) {
  struct Turns {
    double repeats = 0;
    double turn = 0;
  };
  BranchShares share_of;
  std::map<Axis, Turns> axes;
  for (const Operation& operation : program.operations()) {
    if (!operation.branches()) continue;
    const auto& local = operation.local;
    const double share = operation.centered != nullptr ? operation.centered->strength
                         : local                       ? share_of(*local->matrix)
                                                       : share_of(operation.cos, operation.sin);
    if (share == 0) continue;
    Axis key{operation.generator.hash(), {}};
    if (operation.kind != Operation::Kind::rotation)
      operation.for_each_qubit([&](Qubit qubit) { key.second.push_back(qubit); });
    Turns& axis = axes[key];
    axis = {axis.repeats + 1, axis.turn + share};
  }
  double most = 0;
  const auto times = static_cast<double>(steps);
  for (const auto& [key, axis] : axes)
    most = std::max(most, times * axis.repeats / std::max(times * axis.turn, 1.0));
  return most;
}

}  // namespace paulium::engine
