#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "paulium/algebra/channel.hpp"

namespace paulium::engine {

struct StringHash {
  std::size_t operator()(const PauliString& string) const { return string.hash(); }
};

/// What a permutation does to a gate: it keeps its colour, and moves its shape.
struct Figure {
  std::uint32_t colour;
  std::uint32_t shape;
  bool operator==(const Figure&) const = default;
};

/// Numbers the colours and shapes of gates. A colour is a kind with its numbers. A shape is a
/// generator, or for other gates a string with one letter for each set of qubits that may trade
/// places in them.
class GateFigures {
 public:
  /// It refers to the gate's channel.
  Figure of(const Gate& gate);

  std::span<const PauliString> shapes() const { return shapes_; }
  /// One past the last if no gate has that shape.
  std::uint32_t find(const PauliString& shape) const;

 private:
  struct OfChannel {
    std::uint32_t number;
    std::array<Letter, Transfer::kMaxArity> roles;
  };
  const OfChannel& of_channel(const Gate& gate);
  std::uint32_t number_of(const PauliString& shape);

  std::vector<PauliString> shapes_;
  std::unordered_map<PauliString, std::uint32_t, StringHash> shape_numbers_;
  std::unordered_map<const Channel*, OfChannel> channels_;
  std::map<std::vector<double>, std::uint32_t> channel_numbers_;
  std::map<std::tuple<GateKind, double, std::uint32_t, decltype(Angle::multiples)>, std::uint32_t>
      colours_;
};

/// Strings such that the gate commutes with a rotation about any string that commutes with them.
std::vector<PauliString> axes_of(const Gate& gate);

inline bool is_on_one_qubit(const Gate& gate) {
  return gate.qubits.size() + gate.generator.weight() == 1;
}

/// Whether it only scales each string.
bool is_pauli_noise(const Gate& gate);

/// Whether it can take a string to other qubits.
inline bool couples_qubits(const Gate& gate) {
  return !is_on_one_qubit(gate) && !is_pauli_noise(gate);
}

/// Such as "rotation about Z0 Z1 by 0.3", or "cx on qubits 0, 1".
std::string describe(const Gate& gate);

}  // namespace paulium::engine
