// A circuit's width, and the qubits that are hidden beyond it.
#include <algorithm>
#include <stdexcept>
#include <string>

#include "paulium/algebra/circuit.hpp"

namespace paulium {
namespace {

bool discards(const Gate& gate) {
  return gate.kind == GateKind::depolarize && gate.channel->probabilities()[0] == 0.75;
}

}  // namespace

Circuit Circuit::with_width(std::size_t num_qubits) const {
  Circuit other = *this;
  other.num_qubits_ = Width::exactly(num_qubits + hidden_).qubits - hidden_;
  const auto moved = [&](Qubit qubit) {
    if (qubit >= num_qubits_) return static_cast<Qubit>(qubit - num_qubits_ + num_qubits);
    if (qubit < num_qubits) return qubit;
    throw std::invalid_argument("a gate acts on qubit " + std::to_string(qubit) +
                                ", which is out of range for a circuit of " +
                                std::to_string(num_qubits) + " qubits");
  };
  for (Gate& gate : other.own_gates()) {
    for (Qubit& qubit : gate.qubits) qubit = moved(qubit);
    PauliString generator;
    gate.generator.for_each_letter(
        [&](Qubit qubit, Letter letter) { generator.set(moved(qubit), letter); });
    gate.generator = std::move(generator);
  }
  return other;
}

Circuit& Circuit::hide(std::size_t count) {
  if (count > num_qubits_) throw std::invalid_argument("there are not that many qubits to hide");
  num_qubits_ -= count;
  hidden_ += count;
  return *this;
}

void Circuit::check_hidden() const {
  if (hidden_ == 0) return;
  std::vector<bool> in_use(hidden_);
  bool sound = true;
  for (const Gate& gate : gates()) {
    for (const Qubit qubit : gate.qubits.empty() ? gate.generator.support() : gate.qubits) {
      if (qubit < num_qubits_) continue;
      sound &= in_use[qubit - num_qubits_] || gate.kind == GateKind::reset;
      in_use[qubit - num_qubits_] = !discards(gate);
    }
  }
  if (sound && std::find(in_use.begin(), in_use.end(), true) == in_use.end()) return;
  throw std::invalid_argument(
      "the circuit was cut between a measurement and the gates that depend on it: each hidden "
      "qubit must start with reset and end with depolarize(0.75)");
}

}  // namespace paulium
