#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"
#include "paulium/algebra/tableau.hpp"

namespace paulium {

/// An angle or a matrix entry this close to a Clifford's value counts as that value.
inline constexpr double kCliffordTolerance = 1e-12;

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
};

std::string_view gate_name(GateKind kind);
/// Throws std::invalid_argument for an unknown name.
GateKind gate_kind(std::string_view name);

struct Gate {
  GateKind kind = GateKind::rotation;
  /// The targets, in the order written. A rotation has them in its generator instead.
  std::vector<Qubit> qubits{};
  /// A rotation is exp(-i angle generator / 2).
  PauliString generator{};
  double angle = 0;

  bool operator==(const Gate&) const = default;
};

/// How many qubits a named Clifford gate acts on.
std::size_t clifford_arity(GateKind kind);

Gate adjoint(const Gate& gate);

/// The gate as quarter turns in circuit order, up to a global phase, if it is a Clifford.
std::optional<std::vector<QuarterTurns>> as_clifford(const Gate& gate);

}  // namespace paulium
