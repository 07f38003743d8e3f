#include "methods/centered/fusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <unordered_map>

#include "methods/symmetry/gate_figures.hpp"
#include "paulium/transport/errors.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kGatesInPoll = 256;

std::vector<Qubit> qubits_of(const Gate& gate) {
  return gate.qubits.empty() ? gate.generator.support() : gate.qubits;
}

/// Where a string's letters stand among some qubits, as a word.
Word local_word(const PauliString& string, std::span<const Qubit> qubits) {
  Word word = 0;
  for (Qubit k = 0; k < qubits.size(); ++k) word |= letter_bits(string[qubits[k]], k);
  return word;
}

/// Takes each string P that anticommutes with the generator G to cos P + i sin GP.
Transfer turning(const PauliString& generator, std::span<const Qubit> qubits, double cos,
                 double sin) {
  Transfer map = Transfer::identity(qubits.size());
  const Word turner = local_word(generator, qubits);
  for (unsigned from = 0; from < map.size(); ++from) {
    Word string = 0;
    unsigned to = from;
    for (Qubit k = 0; k < qubits.size(); ++k) {
      string |= letter_bits(static_cast<Letter>(from >> 2 * k & 3), k);
      to ^= static_cast<unsigned>(letter_in(turner, k)) << 2 * k;
    }
    if (parity(swap_halves(turner) & string) == 0) continue;
    map(from, from) = cos;
    map(to, from) = (1 + product_phase(turner, string)) % 4 == 0 ? sin : -sin;
  }
  return map;
}

/// In the Heisenberg picture.
Transfer transfer_of(const Gate& gate, std::span<const Qubit> qubits) {
  if (gate.channel && !gate.qubits.empty()) return gate.channel->heisenberg();
  if (gate.channel) {
    constexpr auto kZ = static_cast<unsigned>(Letter::Z);
    return turning(gate.generator, qubits, gate.channel->heisenberg()(kZ, kZ), 0);
  }
  const auto turns = as_clifford(gate);
  if (!turns)
    return turning(gate.generator, qubits, std::cos(gate.angle.constant),
                   std::sin(gate.angle.constant));
  constexpr std::array<double, 4> kCosines{1, 0, -1, 0};
  constexpr std::array<unsigned, Transfer::kMaxArity> kInOrder{0, 1, 2};
  Transfer map = Transfer::identity(qubits.size());
  for (const auto& [generator, count] : *turns) {
    map = map.then(turning(generator, qubits, kCosines[count & 3], kCosines[(count - 1) & 3]),
                   std::span(kInOrder).first(qubits.size()));
  }
  return map;
}

/// The X and Z bits that the operator may have on each qubit, as it goes back through the gates.
class LightCone {
 public:
  explicit LightCone(std::size_t qubits) : bits_(qubits) {}

  void add(const PauliString& string) {
    string.for_each_letter(
        [&](Qubit qubit, Letter letter) { bits_[qubit] |= static_cast<std::uint8_t>(letter); });
  }

  /// Returns whether the gate can change the operator.
  bool pass_through(const Gate& gate) {
    const std::vector<Qubit> qubits = qubits_of(gate);
    unsigned present = 0;
    for (std::size_t k = 0; k < qubits.size(); ++k) present |= unsigned{bits_[qubits[k]]} << 2 * k;
    if (present == 0) return false;
    const Transfer matrix = transfer_of(gate, qubits);
    bool changes = false;
    unsigned reached = 0;
    for (unsigned from = present; from != 0; from = (from - 1) & present) {
      for (unsigned to = 0; to < matrix.size(); ++to) {
        changes |= matrix(to, from) != (to == from ? 1 : 0);
        reached |= matrix(to, from) != 0 ? to : 0;
      }
    }
    for (std::size_t k = 0; k < qubits.size(); ++k) bits_[qubits[k]] = reached >> 2 * k & 3;
    return changes;
  }

 private:
  std::vector<std::uint8_t> bits_;
};

class Fuser {
 public:
  explicit Fuser(bool reorder) : reorder_(reorder) {}

  /// `place` counts the gates of the circuit before it.
  void add(const Gate& gate, std::size_t place) {
    if (gate.kind == GateKind::pauli_lindblad)
      gain_ *= std::exp(-2 * std::min(0.0, gate.channel->probabilities()[0]));
    const std::vector<Qubit> qubits = qubits_of(gate);
    const Transfer matrix = transfer_of(gate, qubits);
    if (qubits.size() == 1) {
      Transfer& waiting = wires_[qubits[0]].waiting;
      waiting = waiting.then(matrix, std::array{0U});
      return;
    }
    const std::size_t index = host_for(qubits);
    if (index == fused_.gates.size()) {
      end_gate(place);
      fused_.gates.push_back({qubits, nullptr});
    }
    FusedGate& host = fused_.gates[index];
    Transfer product = host.matrix ? *host.matrix : Transfer::identity(qubits.size());
    std::vector<unsigned> places;
    for (const Qubit qubit : qubits) {
      places.push_back(std::ranges::find(host.qubits, qubit) - host.qubits.begin());
      Wire& wire = wires_[qubit];
      wire.last = index;
      if (wire.waiting != nothing_)
        product = product.then(std::exchange(wire.waiting, nothing_), {&places.back(), 1});
    }
    host.matrix = shared(product.then(matrix, places));
  }

  void add_reading(std::span<const Qubit> observed, std::size_t place) {
    end_gate(place);
    closed_ = fused_.gates.size();
    Reading& reading = fused_.readings.emplace_back(Reading{fused_.gates.size(), {}, gain_});
    for (const Qubit qubit : observed) reading.rests.push_back(shared(wires_[qubit].waiting));
    fused_.bytes += sizeof(Reading) + observed.size() * sizeof(reading.rests[0]);
  }

  /// No later gate joins one before it.
  void add_merge() {
    if (fused_.gates.size() > closed_) fused_.merges.push_back(closed_ = fused_.gates.size());
  }

  FusedCircuit& result() { return fused_; }

 private:
  struct Wire {
    /// The one-qubit gates since its last fused gate. They join the next.
    Transfer waiting = Transfer::identity(1);
    std::size_t last = SIZE_MAX;
  };

  /// The fused gate that a gate on these qubits joins, which may be a new one.
  std::size_t host_for(std::span<const Qubit> qubits) {
    const std::size_t count = fused_.gates.size();
    const std::size_t last = wires_[qubits[0]].last;
    const bool joins =
        last < count && last >= closed_ && (reorder_ || last + 1 == count) &&
        std::ranges::all_of(qubits, [&](Qubit qubit) { return wires_[qubit].last == last; });
    return joins ? last : count;
  }

  void end_gate(std::size_t place) {
    if (!fused_.gates.empty()) fused_.gates.back().gates += place - std::exchange(counted_, place);
  }

  std::shared_ptr<const Transfer> shared(Transfer matrix) {
    const std::span bytes = std::as_bytes(matrix.entries());
    auto& known = matrices_[std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(bytes.data()), bytes.size()})];
    if (known && *known == matrix) return known;
    fused_.bytes += bytes.size() + 128;
    return known = std::make_shared<const Transfer>(std::move(matrix));
  }

  const Transfer nothing_ = Transfer::identity(1);
  bool reorder_;
  FusedCircuit fused_;
  std::unordered_map<Qubit, Wire> wires_;
  std::unordered_map<std::size_t, std::shared_ptr<const Transfer>> matrices_;
  std::size_t counted_ = 0;
  std::size_t closed_ = 0;
  double gain_ = 1;
};

/// Whether a merge follows each gate. One comes before each invariant layer that couples qubits,
/// and after the last. Noise may then still join the gates that it follows.
std::vector<bool> merges_among(std::span<const Gate> gates, const SymmetricCircuit* symmetric) {
  std::vector<bool> merges(gates.size());
  for (std::size_t k = 1; symmetric != nullptr && k < symmetric->starts.size(); ++k) {
    const std::vector<std::size_t>& starts = symmetric->starts;
    merges[starts[k] - 1] =
        k + 1 == starts.size() ||
        std::ranges::any_of(gates.subspan(starts[k], starts[k + 1] - starts[k]), couples_qubits);
  }
  return merges;
}

bool is_local(const Gate& gate) {
  return gate.kind != GateKind::damp_weight && gate.generator.weight() <= Transfer::kMaxArity;
}

}  // namespace

bool has_local_gates(const Circuit& circuit) {
  return std::ranges::all_of(circuit.gates(), is_local);
}

void require_local_gates(const Circuit& circuit) {
  for (std::size_t k = 0; k < circuit.size(); ++k) {
    const Gate& gate = circuit.gates()[k];
    if (is_local(gate)) continue;
    const std::size_t weight = gate.generator.weight();
    throw BadArgument("basis", ": the centered basis takes gates on up to three qubits, but gate " +
                                   std::to_string(k) + " (" + std::string(gate_name(gate.kind)) +
                                   ") acts on " +
                                   (weight > 0 ? std::to_string(weight) : "all of them") +
                                   ". Use the Pauli basis");
  }
}

FusedCircuit fuse(Run& run, const Circuit& step, const SymmetricCircuit* symmetric,
                  std::size_t steps, const PauliString& observed, std::size_t bytes_of_gate) {
  const std::span gates = symmetric != nullptr ? std::span(symmetric->gates) : step.gates();
  std::vector<bool> matters(steps * gates.size());
  LightCone cone(step.num_qubits() + step.hidden_qubits());
  for (std::size_t place = matters.size(); place > 0; --place) {
    if (place % kGatesInPoll == 0) run.poll();
    if (place % gates.size() == 0) cone.add(observed);
    const Gate& gate = gates[(place - 1) % gates.size()];
    matters[place - 1] = symmetric != nullptr ? !qubits_of(gate).empty() : cone.pass_through(gate);
  }
  const std::vector<bool> merges = merges_among(gates, symmetric);

  const std::vector<Qubit> qubits = observed.support();
  Fuser fuser(run.options().reorder);
  FusedCircuit& fused = fuser.result();
  std::size_t required = 0;
  const auto check_size = [&](std::size_t place) {
    run.poll();
    const std::size_t bytes = fused.bytes + fused.gates.size() * bytes_of_gate;
    if (bytes > run.options().max_memory.value_or(SIZE_MAX) / 2) {
      throw OutOfMemory(
          "in the centered basis, the circuit may take half of max_memory: make that about " +
          std::to_string(2 * bytes / 1'000'000 * std::max<std::size_t>(matters.size(), 1) /
                             std::max<std::size_t>(place, 1) +
                         1) +
          " MB");
    }
    if (bytes > 2 * required) require_memory(required = bytes);
  };
  fuser.add_reading(qubits, 0);
  for (std::size_t done = 0, place = 0; done < steps; ++done) {
    for (const Gate& gate : gates) {
      if (matters[place]) fuser.add(gate, place);
      if (merges[place % gates.size()]) fuser.add_merge();
      if (++place % kGatesInPoll == 0) check_size(place);
    }
    fuser.add_reading(qubits, place);
    check_size(place);
  }
  return std::move(fused);
}

}  // namespace paulium::engine
