#include "propagation/small_angles.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "paulium/algebra/channel.hpp"

namespace paulium::engine {
namespace {

/// The suggested threshold keeps the branches of terms down to this share of the largest.
constexpr double kBranchingShare = 1e-3;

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

double suggest_threshold(const Circuit& circuit, double largest, double threshold,
                         double error_bound, std::size_t repeats) {
  // An error within the threshold is one that the caller has accepted.
  if (error_bound <= threshold || largest < threshold || threshold == 0) return 0;
  BranchShares share_of;
  double rotations = 0;
  double small = 0;
  double small_branches = 0;
  for (const Gate& gate : circuit.gates()) {
    if (gate.channel ? gate.channel->matrices().size() != 1 : gate.generator.is_identity())
      continue;
    const double angle = gate.angle.constant;
    const double share = gate.channel ? share_of(gate.channel->heisenberg())
                                      : share_of(std::cos(angle), std::sin(angle));
    if (share <= kCliffordTolerance) continue;
    ++rotations;
    if (share * largest >= threshold) continue;
    ++small;
    small_branches += share * largest;
  }
  if (2 * small <= rotations || small_branches * static_cast<double>(repeats) <= threshold)
    return 0;
  return std::pow(10.0, std::floor(std::log10(kBranchingShare * small_branches / small)));
}

double build_up(const Program& program) {
  struct Axis {
    double repeats = 0;
    double turn = 0;
  };
  BranchShares share_of;
  std::map<std::pair<std::size_t, std::vector<Qubit>>, Axis> axes;
  for (const Operation& operation : program) {
    if (!operation.branches()) continue;
    const auto& local = operation.local;
    const double share = local ? share_of(*local->matrix) : share_of(operation.cos, operation.sin);
    if (share == 0) continue;
    Axis& axis = axes[{operation.generator.hash(), local ? local->qubits : std::vector<Qubit>()}];
    axis = {axis.repeats + 1, axis.turn + share};
  }
  double most = 0;
  for (const auto& [key, axis] : axes)
    most = std::max(most, axis.repeats / std::max(axis.turn, 1.0));
  return most;
}

}  // namespace paulium::engine
