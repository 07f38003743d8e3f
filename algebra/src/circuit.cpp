#include "paulium/algebra/circuit.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cmath>
#include <iterator>
#include <numbers>
#include <stdexcept>
#include <string>

#include "paulium/algebra/interrupt.hpp"

namespace paulium {
namespace {

[[noreturn]] void refuse_gate(std::string_view gate, const std::string& cause) {
  throw std::invalid_argument(std::string(gate) + ": " + cause);
}

void check_number(std::string_view gate, const std::string& name, double number) {
  if (std::isnan(number)) refuse_gate(gate, name + " is NaN");
  if (std::isinf(number)) refuse_gate(gate, name + " is infinite");
}

void check_angle(std::string_view gate, const Angle& angle) {
  check_number(gate, "the angle", angle.constant);
  for (const auto& [name, factor] : angle.multiples) {
    check_number(gate, "the angle's multiple of " + name, factor);
  }
}

/// "a[2]" as ("a", 2), and so "_a_2_", which Qiskit writes for it in OpenQASM. Any other name has
/// the index -1.
std::pair<std::string_view, std::int64_t> as_element(std::string_view name) {
  constexpr std::size_t kMaxDigits = 18;
  const bool escaped = name.size() > 2 && name.starts_with('_') && name.ends_with('_');
  const std::size_t open = escaped ? name.rfind('_', name.size() - 2) : name.rfind('[');
  if (open == std::string_view::npos || !(escaped || name.ends_with(']'))) return {name, -1};
  const std::string digits(name.substr(open + 1, name.size() - open - 2));
  if (digits.empty() || digits.size() > kMaxDigits ||
      digits.find_first_not_of("0123456789") != std::string::npos)
    return {name, -1};
  return {name.substr(0, open).substr(escaped && open > 0 ? 1 : 0), std::stoll(digits)};
}

}  // namespace

Circuit::Circuit(std::size_t num_qubits) : num_qubits_(Width::exactly(num_qubits).qubits) {}

std::vector<Gate>& Circuit::own_gates() {
  if (gates_.use_count() != 1) {
    gates_ = std::make_shared<std::vector<Gate>>(gates().begin(), gates().end());
  }
  // A copy on another thread may have read them until just now.
  std::atomic_thread_fence(std::memory_order_acquire);
  return *gates_;
}

bool Circuit::operator==(const Circuit& other) const {
  return num_qubits_ == other.num_qubits_ && hidden_ == other.hidden_ &&
         std::equal(gates().begin(), gates().end(), other.gates().begin(), other.gates().end());
}

void Circuit::check_room(std::size_t more) const {
  if (more > kMaxGates - size()) {
    throw std::invalid_argument("the circuit would pass the limit of " + std::to_string(kMaxGates) +
                                " gates");
  }
}

std::vector<std::vector<Qubit>> Circuit::targets(std::string_view gate, std::size_t arity,
                                                 std::span<const std::int64_t> indices) const {
  if (indices.size() % arity != 0) {
    refuse_gate(gate, "each target needs " + std::to_string(arity) + " qubits");
  }
  check_room(indices.size() / arity);
  std::vector<std::vector<Qubit>> all(indices.size() / arity);
  for (std::size_t k = 0; k < indices.size(); ++k) {
    const std::int64_t index = indices[k];
    if (index < 0 || static_cast<std::size_t>(index) >= num_qubits_) {
      refuse_gate(gate, "qubit " + std::to_string(index) + " is out of range for a circuit of " +
                            std::to_string(num_qubits_) + " qubits" +
                            (hidden_ > 0 ? ", whose hidden ones take no more gates" : ""));
    }
    auto& target = all[k / arity];
    if (std::find(target.begin(), target.end(), index) != target.end()) {
      refuse_gate(gate, "qubit " + std::to_string(index) + " is repeated in one gate");
    }
    target.push_back(static_cast<Qubit>(index));
  }
  return all;
}

PauliString Circuit::fitted(std::string_view gate, PauliString string) const {
  try {
    string.widen(Width::exactly(num_qubits_));
  } catch (const std::invalid_argument& error) {
    refuse_gate(gate, std::string("the label does not fit the circuit: ") + error.what());
  }
  // Gates keep letters only, so that they can move to a wider circuit.
  PauliString letters;
  string.for_each_letter([&](Qubit qubit, Letter letter) { letters.set(qubit, letter); });
  return letters;
}

Circuit& Circuit::clifford(GateKind kind, std::span<const std::int64_t> indices) {
  for (auto& qubits : targets(gate_name(kind), clifford_arity(kind), indices)) {
    own_gates().push_back({.kind = kind, .qubits = std::move(qubits)});
  }
  return *this;
}

Circuit& Circuit::rotations(const Angles& angle, std::string_view letters,
                            std::span<const std::int64_t> indices) {
  std::string name = "r";
  for (const char c : letters) name += static_cast<char>(std::tolower(c));
  for (const Angle& each : angle.values()) check_angle(name, each);
  const PauliString pattern(letters);
  const auto all = targets(name, pattern.num_qubits(), indices);
  angle.check_count(name + ": the angle", all.size(), "target");
  for (std::size_t target = 0; target < all.size(); ++target) {
    const std::vector<Qubit>& qubits = all[target];
    Gate gate{.angle = angle[target]};
    pattern.for_each_letter([&](Qubit k, Letter letter) { gate.generator.set(qubits[k], letter); });
    own_gates().push_back(std::move(gate));
  }
  return *this;
}

Circuit& Circuit::t(const Qubits& on) { return rz(std::numbers::pi / 4, on); }
Circuit& Circuit::tdg(const Qubits& on) { return rz(-std::numbers::pi / 4, on); }

Circuit& Circuit::pauli_rotation(const Angle& angle, const PauliString& generator) {
  check_angle("pauli_rotation", angle);
  check_room(1);
  own_gates().push_back({.generator = fitted("pauli_rotation", generator), .angle = angle});
  return *this;
}

Circuit& Circuit::pauli_rotation(const Angle& angle, std::string_view label) {
  return pauli_rotation(angle, PauliString(label));
}

Circuit& Circuit::apply(GateKind kind, Channel channel, std::span<const std::int64_t> indices) {
  const auto shared = std::make_shared<const Channel>(std::move(channel));
  for (auto& qubits : targets(gate_name(kind), shared->arity(), indices)) {
    own_gates().push_back({.kind = kind, .qubits = std::move(qubits), .channel = shared});
  }
  return *this;
}

Circuit& Circuit::unitary(GateMatrix matrix, const Qubits& on) {
  return apply(GateKind::unitary, {GateKind::unitary, std::vector<GateMatrix>{std::move(matrix)}},
               on.indices);
}

Circuit& Circuit::kraus(std::vector<GateMatrix> matrices, const Qubits& on) {
  return apply(GateKind::kraus, {GateKind::kraus, std::move(matrices)}, on.indices);
}

Circuit& Circuit::noise(GateKind kind, std::vector<double> probabilities,
                        std::span<const std::int64_t> indices) {
  if (kind == GateKind::pauli_error || kind == GateKind::pauli_lindblad)
    refuse_gate(gate_name(kind), "it takes a label, not qubits");
  Channel channel(kind, std::move(probabilities));
  if (kind != GateKind::damp_weight) return apply(kind, std::move(channel), indices);
  if (!indices.empty()) refuse_gate("damp_weight", "it acts on all qubits, and takes none");
  check_room(1);
  own_gates().push_back(
      {.kind = kind, .channel = std::make_shared<const Channel>(std::move(channel))});
  return *this;
}

Circuit& Circuit::append(const Gate& gate) {
  if (gate.kind == GateKind::rotation) return pauli_rotation(gate.angle, gate.generator);
  const std::vector<std::int64_t> indices(gate.qubits.begin(), gate.qubits.end());
  if (gate.kind < GateKind::rotation) return clifford(gate.kind, indices);
  if (!gate.channel) refuse_gate(gate_name(gate.kind), "the gate has no channel");
  const std::vector<double>& numbers = gate.channel->probabilities();
  if (gate.kind == GateKind::pauli_error) return pauli_error(numbers.at(0), gate.generator);
  if (gate.kind == GateKind::pauli_lindblad)
    return pauli_lindblad({&gate.generator, 1}, numbers.at(0));
  if (gate.channel->matrices().empty()) return noise(gate.kind, numbers, indices);
  return apply(gate.kind, *gate.channel, indices);
}

Circuit& Circuit::noise_each(GateKind kind, const Probabilities& p,
                             std::span<const std::int64_t> indices) {
  if (p.is_shared()) return noise(kind, p.values(), indices);
  const std::size_t arity = kind == GateKind::depolarize2 ? 2 : 1;
  p.check_count(std::string(gate_name(kind)) + ": the probability", indices.size() / arity,
                "target");
  Circuit all(num_qubits_);
  for (std::size_t k = 0; k < p.values().size(); ++k)
    all.noise(kind, {p[k]}, indices.subspan(k * arity, arity));
  return *this += all;
}

Circuit& Circuit::pauli_lindblad(std::span<const PauliString> generators,
                                 const PerTarget<double>& rates) {
  constexpr GateKind kKind = GateKind::pauli_lindblad;
  rates.check_count("pauli_lindblad: rates", generators.size(), "generator");
  Circuit all(num_qubits_);
  for (std::size_t k = 0; k < generators.size(); ++k) {
    all.own_gates().push_back({.kind = kKind,
                               .generator = fitted("pauli_lindblad", generators[k]),
                               .channel = std::make_shared<Channel>(kKind, std::vector{rates[k]})});
  }
  return *this += all;
}

Circuit& Circuit::pauli_error(double p, const PauliString& error) {
  check_room(1);
  own_gates().push_back(
      {.kind = GateKind::pauli_error,
       .generator = fitted("pauli_error", error),
       .channel = std::make_shared<Channel>(GateKind::pauli_error, std::vector{p})});
  return *this;
}

std::set<std::string> Circuit::parameters() const {
  std::set<std::string> names;
  for (const Gate& gate : gates()) {
    for (const auto& [name, factor] : gate.angle.multiples) names.insert(name);
  }
  return names;
}

std::vector<std::string> Circuit::ordered_parameters() const {
  const std::set<std::string> names = parameters();
  std::vector<std::string> ordered(names.begin(), names.end());
  std::stable_sort(ordered.begin(), ordered.end(), [](const std::string& a, const std::string& b) {
    return as_element(a) < as_element(b);
  });
  return ordered;
}

Circuit Circuit::bind(const Values& values) const {
  const std::set<std::string> names = parameters();
  for (const auto& [name, value] : values) {
    if (!names.contains(name)) refuse_gate("bind", "the circuit has no parameter '" + name + "'");
    check_number("bind", "the value of '" + name + "'", value);
  }
  Circuit bound = *this;
  for (Gate& gate : bound.own_gates()) {
    gate.angle = gate.angle.bound(values);
    check_angle("bind", gate.angle);
  }
  return bound;
}

Circuit& Circuit::operator+=(const Circuit& other) {
  if (other.num_qubits_ != num_qubits_) {
    throw std::invalid_argument("widths do not match: cannot join circuits of " +
                                std::to_string(num_qubits_) + " and " +
                                std::to_string(other.num_qubits_) + " qubits");
  }
  const std::size_t count = other.size();
  check_room(count);
  hidden_ = std::max(hidden_, other.hidden_);
  // Not by insert, because `other` may be this circuit.
  own_gates().resize(size() + count);
  std::copy_n(other.gates().begin(), count, own_gates().end() - static_cast<std::ptrdiff_t>(count));
  return *this;
}

Circuit Circuit::operator*(std::size_t repeats) const {
  Circuit repeated(num_qubits_);
  if (size() == 0) return repeated;
  repeated.check_room(std::min(repeats, kMaxGates + 1) * size());
  repeated.own_gates().reserve(repeats * size());
  for (std::size_t k = 0; k < repeats; ++k) {
    InterruptHook::poll();
    repeated += *this;
  }
  return repeated;
}

Circuit Circuit::adjoint() const {
  Circuit inverse = blank();
  std::transform(gates().rbegin(), gates().rend(), std::back_inserter(inverse.own_gates()),
                 [](const Gate& gate) {
                   InterruptHook::poll();
                   return paulium::adjoint(gate);
                 });
  return inverse;
}

Circuit Circuit::slice(std::size_t start, std::size_t count, std::ptrdiff_t step) const {
  Circuit part = blank();
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t at = start + k * static_cast<std::size_t>(step);
    if (at >= size()) throw std::out_of_range("the slice passes the end of the circuit");
    part.own_gates().push_back(gates()[at]);
  }
  return part;
}

}  // namespace paulium
