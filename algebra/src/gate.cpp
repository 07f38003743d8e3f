#include "paulium/algebra/gate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>

#include "paulium/algebra/channel.hpp"

namespace paulium {
namespace {

struct NamedTurns {
  std::string_view letters;
  int count = 0;
};

struct Definition {
  std::string_view name;
  GateKind inverse;
  std::array<NamedTurns, 3> turns{};
};

// In the order of GateKind. A controlled P is exp(iπ/4 (1 - Z)(1 - P)).
constexpr std::array kDefinitions = {
    Definition{"h", GateKind::h, {{{"Z", 2}, {"Y", 1}}}},
    Definition{"s", GateKind::sdg, {{{"Z", 1}}}},
    Definition{"sdg", GateKind::s, {{{"Z", -1}}}},
    Definition{"sx", GateKind::sxdg, {{{"X", 1}}}},
    Definition{"sxdg", GateKind::sx, {{{"X", -1}}}},
    Definition{"x", GateKind::x, {{{"X", 2}}}},
    Definition{"y", GateKind::y, {{{"Y", 2}}}},
    Definition{"z", GateKind::z, {{{"Z", 2}}}},
    Definition{"cx", GateKind::cx, {{{"ZI", 1}, {"IX", 1}, {"ZX", -1}}}},
    Definition{"cy", GateKind::cy, {{{"ZI", 1}, {"IY", 1}, {"ZY", -1}}}},
    Definition{"cz", GateKind::cz, {{{"ZI", 1}, {"IZ", 1}, {"ZZ", -1}}}},
    Definition{"swap", GateKind::swap, {{{"XX", 1}, {"YY", 1}, {"ZZ", 1}}}},
    Definition{"iswap", GateKind::iswapdg, {{{"XX", -1}, {"YY", -1}}}},
    Definition{"iswapdg", GateKind::iswap, {{{"XX", 1}, {"YY", 1}}}},
    Definition{"rotation", GateKind::rotation},
    Definition{"unitary", GateKind::unitary},
    Definition{"kraus", GateKind::kraus},
    Definition{"depolarize", GateKind::depolarize},
    Definition{"depolarize2", GateKind::depolarize2},
    Definition{"dephase", GateKind::dephase},
    Definition{"pauli_channel", GateKind::pauli_channel},
    Definition{"pauli_error", GateKind::pauli_error},
    Definition{"amplitude_damping", GateKind::amplitude_damping},
    Definition{"reset", GateKind::reset},
    Definition{"damp_weight", GateKind::damp_weight},
    Definition{"pauli_lindblad", GateKind::pauli_lindblad},
};

const Definition& definition(GateKind kind) {
  return kDefinitions.at(static_cast<std::size_t>(kind));
}

// The sine and cosine stay accurate at angles where a remainder by π/2 would not.
std::optional<int> whole_quarters(double angle) {
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  if (std::abs(sin) <= kCliffordTolerance) return cos > 0 ? 0 : 2;
  if (std::abs(cos) <= kCliffordTolerance) return sin > 0 ? 1 : -1;
  return std::nullopt;
}

}  // namespace

std::string_view gate_name(GateKind kind) { return definition(kind).name; }

GateKind gate_kind(std::string_view name) {
  const auto* found = std::find_if(kDefinitions.begin(), kDefinitions.end(),
                                   [&](const Definition& entry) { return entry.name == name; });
  if (found == kDefinitions.end()) throw std::invalid_argument("unknown gate " + std::string(name));
  return static_cast<GateKind>(found - kDefinitions.begin());
}

std::size_t clifford_arity(GateKind kind) {
  const std::size_t arity = definition(kind).turns[0].letters.size();
  if (arity == 0) {
    throw std::invalid_argument(std::string(gate_name(kind)) + " is not a Clifford gate");
  }
  return arity;
}

bool Gate::operator==(const Gate& other) const {
  return kind == other.kind && qubits == other.qubits && generator == other.generator &&
         angle == other.angle && (channel == other.channel || *channel == *other.channel);
}

Gate adjoint(const Gate& gate) {
  Gate inverse = gate;
  if (gate.kind == GateKind::unitary) {
    inverse.channel = std::make_shared<Channel>(
        gate.kind, std::vector<GateMatrix>{adjoint(gate.channel->matrices()[0])});
  } else if (gate.channel) {
    throw std::invalid_argument("adjoint: the noise channel " + std::string(gate_name(gate.kind)) +
                                " is not unitary, so the circuit has no inverse");
  }
  inverse.kind = definition(gate.kind).inverse;
  inverse.angle = -gate.angle;
  return inverse;
}

std::optional<std::vector<QuarterTurns>> as_clifford(const Gate& gate) {
  if (gate.kind == GateKind::rotation) {
    const auto count = whole_quarters(gate.angle.constant);
    if (!count || !gate.angle.multiples.empty()) return std::nullopt;
    return std::vector<QuarterTurns>{{gate.generator, *count}};
  }
  if (gate.channel && gate.qubits.empty()) return std::nullopt;
  if (gate.channel) return gate.channel->heisenberg().as_clifford(gate.qubits);
  std::vector<QuarterTurns> turns;
  for (const auto& [letters, count] : definition(gate.kind).turns) {
    if (count == 0) break;
    PauliString generator;
    for (std::size_t k = 0; k < letters.size(); ++k) {
      generator.set(gate.qubits[k], static_cast<Letter>(std::string_view("IXZY").find(letters[k])));
    }
    turns.push_back({std::move(generator), count});
  }
  return turns;
}

}  // namespace paulium
