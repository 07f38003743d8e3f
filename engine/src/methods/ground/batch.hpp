#pragma once

#include <vector>

#include "paulium/algebra/gf2.hpp"
#include "runtime/run.hpp"
#include "schedule/bit_table.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

struct FlowRotation {
  PauliString generator;
  double angle = 0;
};

/// Rotations whose flips are independent over GF(2), in the order in which they act on a
/// Hamiltonian. Then at most one of a term's branches is diagonal. So the energy after them takes
/// one pass, and owes nothing to truncation.
class RotationBatch {
 public:
  /// For at most `most` rotations, on qubits that have slots.
  RotationBatch(const Layout& layout, std::size_t most);

  /// Returns false, and adds nothing, if the flip depends on those before it.
  bool add(FlowRotation rotation);
  const std::vector<FlowRotation>& rotations() const { return rotations_; }
  void scale_angles(double factor);

  /// Collective. The value in |0...0⟩ of real terms after all the rotations.
  double energy_after(Run& run, const Terms& terms) const;

 private:
  /// The words that have a bit for each rotation.
  std::size_t parts() const { return (rotations_.size() + 63) / 64; }
  std::vector<Word> paths() const;

  const Layout& layout_;
  std::vector<FlowRotation> rotations_;
  std::vector<Word> generators_;
  /// Of each flip, followed by a bit for its rotation. Reducing a string's X bits then leaves none
  /// of those, and the bits of the rotations that make it diagonal.
  EchelonBasis flips_;
};

}  // namespace paulium::engine
