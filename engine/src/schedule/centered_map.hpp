// A gate in the centered basis. Each letter's weight is part of its basis element, so a term's
// coefficient is its weight, and every cut by size serves as it is.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "paulium/algebra/transfer.hpp"
#include "rules/string_norm.hpp"

namespace paulium::engine {

/// Along X, Z and Y, which is the order of the letters' codes.
using Spin = std::array<double, 3>;

inline double dot(const Spin& a, const Spin& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// What the letters on one qubit stand for between two gates. That with code k + 1 is
/// axes[k] · (σ - mean) / weight. The axes are orthonormal. The default is the Pauli basis.
struct SiteBasis {
  /// The operator norm of a letter.
  double norm(unsigned k) const { return (1 + std::abs(dot(axes[k], mean))) / weight; }

  std::array<Spin, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Spin mean{};
  /// It is 0 before a qubit's first gate, where `mean` is the state's and no letter has a value.
  double weight = 1;
  /// The part of the weight that does not come from the mean. It never falls from gate to gate.
  double discount = 1;
};

/// It refers to its bases.
struct CenteredMap {
  /// Out of the bases after the gate, through the gate, and into those before it.
  Transfer matrix() const;

  std::vector<Qubit> qubits;
  /// On Pauli strings, in the Heisenberg picture.
  std::shared_ptr<const Transfer> gate;
  std::array<const SiteBasis*, Transfer::kMaxArity> before{};
  std::array<const SiteBasis*, Transfer::kMaxArity> after{};
  /// From 0 to 1: about the share of a term's norm that the gate turns into other strings.
  double strength = 1;
  /// Of any string, once the operator has passed the gate.
  StringNorm norm{};
};

}  // namespace paulium::engine
