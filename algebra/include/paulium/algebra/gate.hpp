#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "paulium/algebra/angle.hpp"
#include "paulium/algebra/pauli_string.hpp"
#include "paulium/algebra/tableau.hpp"

namespace paulium {

class Channel;

enum class GateKind : std::uint8_t {
  h,
  s,
  sdg,
  sx,
  sxdg,
  x,
  y,
  z,
  cx,
  cy,
  cz,
  swap,
  iswap,
  iswapdg,
  rotation,
  unitary,
  kraus,
  depolarize,
  depolarize2,
  dephase,
  pauli_channel,
  pauli_error,
  amplitude_damping,
  reset,
  damp_weight,
  pauli_lindblad,
};

std::string_view gate_name(GateKind kind);
/// Throws std::invalid_argument for an unknown name.
GateKind gate_kind(std::string_view name);

struct Gate {
  GateKind kind = GateKind::rotation;
  /// The targets, in the order written. A rotation, `pauli_error` or `pauli_lindblad` has them in
  /// its generator.
  std::vector<Qubit> qubits{};
  /// A rotation is exp(-i angle generator / 2).
  PauliString generator{};
  Angle angle{};
  /// For a matrix gate or noise.
  std::shared_ptr<const Channel> channel{};

  bool operator==(const Gate& other) const;
};

/// How many qubits a named Clifford gate acts on.
std::size_t clifford_arity(GateKind kind);

/// Throws std::invalid_argument for noise.
Gate adjoint(const Gate& gate);

/// The gate as quarter turns in circuit order, up to a global phase, if it is a Clifford.
std::optional<std::vector<QuarterTurns>> as_clifford(const Gate& gate);

}  // namespace paulium
