// The symmetries of a Hamiltonian that matter to a flow from |0...0⟩.
#pragma once

#include <optional>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// The numbers of particles that a Hamiltonian conserves: of all qubits, or of each spin in either
/// usual order. A flow's rotations conserve only their parities, so it would sink to any number
/// that has a lower energy.
class Charges {
 public:
  /// The Hamiltonian is whole, and in the frame of `state`.
  Charges(Run& run, const PauliSum& hamiltonian, const ProductState& state);

  /// The same Hamiltonian at the state's numbers. A chemical potential makes it as costly to add a
  /// particle to the state as to take one. Each level of `penalty` doubles a cost for either.
  PauliSum confined(std::size_t penalty) const;
  /// Collective. Nothing if a flow's circuit, which is in the frame too, has changed the numbers by
  /// more than its variance explains. Otherwise a bound on what `confined` has added to its energy.
  std::optional<double> check(const Circuit& circuit, double variance, double threshold,
                              std::size_t penalty) const;

 private:
  double cost_of(std::size_t penalty) const;
  Options options() const {
    return {.threads = run_.options().threads, .stop_token = run_.options().stop_token};
  }

  Run& run_;
  PauliSum shifted_;
  /// Each is 0 in the state.
  std::vector<PauliSum> charges_;
  std::vector<double> potentials_;
  /// The largest coefficient.
  double scale_ = 0;
};

/// Whether some Pauli string commutes with all terms of a whole sum, and changes |0...0⟩.
bool has_broken_symmetry(const PauliSum& hamiltonian);

}  // namespace paulium::engine
