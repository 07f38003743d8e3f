// What a Hamiltonian does to |0...0⟩.
#pragma once

#include <vector>

#include "passes/router.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// A basis state that the Hamiltonian couples to |0...0⟩, and a rotation towards it.
struct Excitation {
  /// Rotating by θ about it changes the energy by slope · sin θ + gap · sin²(θ / 2).
  PauliString generator;
  double slope = 0;
  double gap = 0;
};

struct Excitations {
  double energy = 0;
  double variance = 0;
  std::vector<Excitation> strongest{};
};

/// Collective. It lists about `count`, and is the same on any threads and ranks. The terms are
/// real, and `norm` is at least their 2-norm.
Excitations excitations_of(Router& router, const RawSum& hamiltonian, std::size_t count,
                           double norm);

}  // namespace paulium::engine
