#include "paulium/algebra/symmetry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>

#include "paulium/algebra/bad_argument.hpp"

namespace paulium {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

std::size_t wave_number(double momentum, std::size_t length) {
  const auto sites = static_cast<double>(length);
  const double waves = momentum * sites / kFullTurn;
  if (!(std::abs(waves - std::round(waves)) <= 1e-9)) {
    throw BadArgument("momentum", ": along an axis of " + std::to_string(length) +
                                      " sites it must be 2π m / " + std::to_string(length) +
                                      " for a whole m, not " + std::to_string(momentum));
  }
  return static_cast<std::size_t>(std::fmod(std::round(waves), sites) + sites) % length;
}

}  // namespace

Symmetry::Symmetry(std::vector<Permutation> generators) {
  for (std::size_t k = 0; k < generators.size(); ++k) {
    const std::size_t qubits = generators[0].size();
    const auto refuse = [&](const std::string& why) {
      throw BadArgument("permutations", "[" + std::to_string(k) + "] " + why);
    };
    if (qubits == 0 || qubits > kMaxQubits)
      refuse("must have from 1 to " + std::to_string(kMaxQubits) + " entries");
    if (generators[k].size() != qubits) {
      refuse("has " + std::to_string(generators[k].size()) + " entries, but the first has " +
             std::to_string(qubits));
    }
    std::vector<bool> taken(qubits);
    for (const Qubit qubit : generators[k]) {
      if (qubit >= qubits || taken[qubit]) {
        refuse("must list each qubit from 0 to " + std::to_string(qubits - 1) + " once, but has " +
               std::to_string(qubit) + (qubit < qubits ? " twice" : ""));
      }
      taken[qubit] = true;
    }
  }
  data_ = std::make_shared<Data>(Data{std::move(generators)});
}

Symmetry Symmetry::automatic() {
  Symmetry any;
  any.data_ = std::make_shared<Data>(Data{.automatic = true});
  return any;
}

std::vector<std::size_t> Symmetry::factors_of_order() const {
  if (!shape().empty() || generators().empty()) return shape();
  return PermutationGroup(generators(), num_qubits()).factors();
}

double Symmetry::order() const {
  const std::vector<std::size_t> factors = factors_of_order();
  return std::accumulate(factors.begin(), factors.end(), 1.0, std::multiplies<double>());
}

std::size_t Symmetry::turn(Qubit image) const {
  std::size_t site = image / cell();
  std::size_t sum = 0;
  for (std::size_t axis = wave_numbers().size(); axis-- > 0; site /= shape()[axis]) {
    const std::size_t length = shape()[axis];
    sum += site % length * wave_numbers()[axis] % length * full_turn() / length;
  }
  return sum % full_turn();
}

Complex Symmetry::phase(std::size_t turn) const {
  turn %= full_turn();
  // Quarter turns are exact, and opposite turns are conjugate.
  if (2 * turn > full_turn()) return std::conj(phase(full_turn() - turn));
  if (2 * turn == full_turn()) return -1;
  if (4 * turn == full_turn()) return {0, 1};
  return std::polar(1.0, kFullTurn * static_cast<double>(turn) / static_cast<double>(full_turn()));
}

Translation::Translation(std::vector<std::size_t> shape, std::size_t cell,
                         const std::vector<double>& momentum) {
  if (shape.empty() || shape.size() > 3)
    throw std::invalid_argument("shape must have one, two or three lengths");
  std::size_t qubits = cell;
  for (const std::size_t length : shape) {
    if (length == 0 || cell == 0 || qubits > kMaxQubits / length) {
      throw std::invalid_argument("shape and cell must give from 1 to " +
                                  std::to_string(kMaxQubits) + " qubits");
    }
    qubits *= length;
  }
  if (!momentum.empty() && momentum.size() != shape.size())
    throw BadArgument("momentum", " must have one entry for each axis of shape");

  Data data{.shape = std::move(shape), .cell = cell};
  std::size_t stride = qubits;
  for (std::size_t axis = 0; axis < data.shape.size(); ++axis) {
    const std::size_t length = data.shape[axis];
    const std::size_t period = std::exchange(stride, stride / length);
    Permutation& shift = data.generators.emplace_back(qubits);
    for (std::size_t qubit = 0; qubit < qubits; ++qubit)
      shift[qubit] = static_cast<Qubit>(qubit - qubit % period + (qubit + stride) % period);
    if (momentum.empty()) continue;
    const std::size_t waves = data.wave_numbers.emplace_back(wave_number(momentum[axis], length));
    data.full_turn = std::lcm(data.full_turn, length / std::gcd(length, waves));
  }
  if (data.full_turn == 1) data.wave_numbers.clear();
  data_ = std::make_shared<Data>(std::move(data));
}

}  // namespace paulium
