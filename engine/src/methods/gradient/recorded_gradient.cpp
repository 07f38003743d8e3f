#include "methods/gradient/recorded_gradient.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "methods/surrogate/reach.hpp"
#include "paulium/engine/surrogate.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// Of each angle. It is less where the radii would add up to more than `kAllRadii`.
constexpr double kRadius = 0x1p-8;
constexpr double kAllRadii = 4;
constexpr double kMostReach = 0.25;

bool is_rotation(const Gate& gate) { return gate.kind == GateKind::rotation; }

bool is_affordable(Operations program, const ProductState& state, std::size_t qubits,
                   double radius) {
  if (qubits < 16 && !method_switches.recorded_terms.reached_by(program.size() << 2 * qubits))
    return true;
  for (Operation& operation : program) operation.sin = std::abs(operation.sin) + radius;
  return Reach(Program(std::move(program)), state).mean_bound() <= kMostReach;
}

/// Each rotation gets a parameter that adds to its angle.
Circuit with_free_angles(const Circuit& circuit) {
  Circuit free(circuit.num_qubits());
  for (std::size_t k = 0; k < circuit.size(); ++k) {
    const Gate& gate = circuit.gates()[k];
    if (is_rotation(gate)) {
      free.pauli_rotation(gate.angle + Parameter("a[" + std::to_string(k) + "]"), gate.generator);
    } else {
      free += circuit.slice(k, 1);
    }
  }
  return free;
}

}  // namespace

std::optional<Gradient> recorded_gradient(const PauliSum& op, const Circuit& circuit,
                                          const Operations& program, const State& state,
                                          Options options) {
  const auto* product = std::get_if<ProductState>(&state.kind());
  if (product == nullptr || circuit.hidden_qubits() > 0 || options.threshold == 0 ||
      options.max_terms || options.max_error || !options.checkpoint.empty() ||
      !Reach::has_long_runs(program, *product))
    return std::nullopt;
  const std::size_t angles =
      std::count_if(circuit.gates().begin(), circuit.gates().end(), is_rotation);
  const double radius = std::min(kRadius, kAllRadii / static_cast<double>(angles));
  if (!is_affordable(program, *product, circuit.num_qubits(), radius)) return std::nullopt;
  // A term then stays if its derivative reaches the user's threshold.
  options.threshold *= radius;
  const Surrogate made =
      surrogate(op, with_free_angles(circuit), state, {.radius = radius}, options);
  Gradient result{made.outcome(), 0, std::vector<double>(angles)};
  result.value = made.value_and_gradient(made.region().around, result.gradient);
  result.stats.suggested_threshold /= radius;
  return result;
}

}  // namespace paulium::engine
