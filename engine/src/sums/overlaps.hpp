#pragma once

#include <span>
#include <vector>

#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// Takes the overlaps of some fixed operators with one sum after another. The small ones share a
/// single pass over its rows. All its methods are collective.
class Overlaps {
 public:
  /// With `orbits`, the sums to come are stored by orbit. The fixed ones need not be invariant.
  explicit Overlaps(std::span<const PauliSum> fixed, Orbits* orbits = nullptr);

  /// Tr(A† sum) / 2^n for each fixed A, with the bits of `overlap_of`.
  std::vector<Complex> with(Run& run, const PauliSum& sum) const;

 private:
  bool is_listed(const PauliSum& op) const;

  std::span<const PauliSum> fixed_;
  bool by_orbit_;
  /// Of the listed operators, one after another.
  std::vector<Term> terms_;
};

}  // namespace paulium::engine
