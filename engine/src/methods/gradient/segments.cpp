#include "methods/gradient/segments.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// Noise with a smaller factor is never undone.
constexpr double kLeastFactor = 0.5;
/// A segment ends once this many channels have left this share or less on one qubit.
constexpr std::size_t kNoisyAfter = 4;
constexpr double kNoisyShare = 0.9;

/// Away from Clifford angles the tangent only has to outlive terms that cancel, and the branches
/// of angles that are far below the mean.
constexpr double kWeakDirection = 1.0 / 16;
/// What counts as near a Clifford angle under limits other than a threshold.
constexpr double kNearWithoutThreshold = 1e-3;

double least_factor(const Noise& noise) {
  double least = 1;
  for (const double factor : noise.factors) least = std::min(least, std::abs(factor));
  return least;
}

bool can_be_undone(const Operation& operation) {
  if (operation.noise) return least_factor(*operation.noise) >= kLeastFactor;
  if (operation.damping) return false;
  return !operation.local || operation.local->unitary;
}

/// How much Pauli noise has acted on each qubit.
class AccumulatedNoise {
 public:
  /// Returns whether the noise is more than a segment may undo.
  bool add(const Operation& operation, std::size_t position) {
    if (!operation.noise) return false;
    bool too_noisy = false;
    const double factor = least_factor(*operation.noise);
    operation.for_each_qubit([&](Qubit qubit) {
      auto& [share, channels, last] = qubits_[qubit];
      if (std::exchange(last, position) == position) return;
      too_noisy |= channels >= kNoisyAfter && share <= kNoisyShare;
      share *= factor;
      ++channels;
    });
    return too_noisy;
  }

 private:
  struct OnQubit {
    double share = 1;
    std::size_t channels = 0;
    std::size_t last = SIZE_MAX;
  };
  std::unordered_map<Qubit, OnQubit> qubits_;
};

}  // namespace

std::shared_ptr<const Program> Segment::backward() const {
  const auto rest = forward->operations().subspan(head);
  Operations undoing(rest.rbegin(), rest.rend());
  for (Operation& operation : undoing) {
    operation.sin = -operation.sin;
    operation.derivative.direction = -operation.derivative.direction;
    std::swap(operation.tableau, operation.inverse_tableau);
    if (!operation.local) continue;
    operation.local = std::make_shared<LocalMap>(
        operation.local->qubits, std::make_shared<Transfer>(operation.local->matrix->transposed()),
        true);
  }
  return std::make_shared<Program>(std::move(undoing));
}

std::vector<Segment> split_into_segments(Operations program) {
  std::vector<Segment> segments;
  Operations current;
  std::size_t head = 0;
  const auto end_segment = [&] {
    segments.push_back(
        {std::make_shared<Program>(std::exchange(current, {})), std::exchange(head, 0)});
  };
  AccumulatedNoise accumulated;
  std::size_t dimension = 0;
  for (std::size_t k = 0; k < program.size(); ++k) {
    Operation& operation = program[k];
    const bool for_head = !can_be_undone(operation);
    const std::size_t moves = for_head && operation.local ? operation.local->moves.size() : 0;
    const std::size_t span = moves > 1 ? moves : 0;
    bool in_head = !segments.empty() && head == current.size() && (for_head || operation.noise) &&
                   !method_switches.head_dimension.reached_by(dimension + span);
    if (!in_head && (for_head || accumulated.add(operation, k))) {
      end_segment();
      accumulated = {};
      dimension = 0;
      in_head = true;
    }
    dimension += span;
    head += in_head ? 1 : 0;
    current.push_back(std::move(operation));
  }
  end_segment();
  return segments;
}

void drop_idle_end(Operations& program, const State& state) {
  const auto* product = std::get_if<ProductState>(&state.kind());
  if (product == nullptr) return;
  for (; !program.empty(); program.pop_back()) {
    bool idle = program.back().kind == Operation::Kind::rotation;
    program.back().generator.for_each_letter(
        [&](Qubit qubit, Letter letter) { idle &= letter == product->axis(qubit); });
    if (!idle) return;
  }
}

void set_directions(Operations& program, const Options& options, double scale) {
  // Near a Clifford angle one branch falls under the threshold, though its derivative is large.
  // This limit goes to zero with the threshold, but more slowly, so what is missed does too.
  double near = options.threshold > 0 ? std::sqrt(options.threshold / scale) : 1;
  if (options.max_terms || options.max_error) {
    near = std::max(options.threshold > 0 ? near : 0, kNearWithoutThreshold);
  }
  const auto branch_of = [](const Operation& operation) {
    return std::min(std::abs(operation.cos), std::abs(operation.sin));
  };
  double sum = 0;
  double rotations = 0;
  for (const Operation& operation : program) {
    sum += branch_of(operation);
    rotations += operation.kind == Operation::Kind::rotation ? 1 : 0;
  }
  for (Operation& operation : program) {
    if (operation.kind != Operation::Kind::rotation) continue;
    const double branch = branch_of(operation);
    // Unrelated sizes from 1 to 2, so that the derivatives by different angles do not cancel.
    const double size =
        1 + std::ldexp(static_cast<double>(mix(1, operation.derivative.angle) >> 12), -52);
    operation.derivative.direction =
        size * (branch < near ? 1 : kWeakDirection * std::max(branch, sum / rotations));
  }
}

}  // namespace paulium::engine
