#pragma once

#include <vector>

#include "paulium/algebra/symmetry.hpp"
#include "symmetry/couplings.hpp"

namespace paulium::engine {

/// The most elements that may fix a qubit which the group moves. Each takes a lane of the kernel.
inline constexpr std::size_t kMostFixers = 1024;

/// The group itself if it keeps to that, as those of lattices do, and otherwise a subgroup.
Symmetry usable_group(const Symmetry& symmetry);

/// For each qubit, the lowest one of its orbit.
std::vector<Qubit> orbits_of_qubits(const Symmetry& symmetry, std::size_t qubits);

/// The symmetry that a call uses. All its runs share it.
struct SymmetryInUse {
  SymmetryInUse(const Symmetry& usable, Couplings graph);

  std::size_t qubits() const { return couplings.qubits(); }

  Symmetry group;
  Couplings couplings;
  /// Of the group, on all those qubits.
  std::vector<Permutation> generators;
  std::size_t order;
  /// See `orbits_of_qubits`.
  std::vector<Qubit> orbit_of;
};

}  // namespace paulium::engine
