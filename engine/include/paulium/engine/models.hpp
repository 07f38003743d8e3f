// Hamiltonians and circuits of common models. Their qubits run up to the highest site of an edge.
#pragma once

#include <cstddef>
#include <functional>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

/// A product formula of order 1, 2 or 4 for exp(-i time (sum of the layers)). Within a layer, terms
/// on the same qubits stay next to each other, and those on separate qubits are gathered.
Circuit trotter(std::span<const PauliSum> layers, const Angle& time, std::size_t steps,
                int order = 1);
inline Circuit trotter(const PauliSum& hamiltonian, const Angle& time, std::size_t steps,
                       int order = 1) {
  return trotter({&hamiltonian, 1}, time, steps, order);
}

/// The layers of a Hamiltonian at a time.
using Drive = std::function<std::vector<PauliSum>(double)>;
/// The same for the evolution from 0 to `time`. The Hamiltonian is read in the middle of each step,
/// or at order 4 of each of its five parts.
Circuit trotter(const Drive& hamiltonian, double time, std::size_t steps, int order = 1);

/// Maps products of fermion operators, such as "3^ 1", to qubits. 1 is occupied.
PauliSum jordan_wigner(const std::vector<std::pair<std::string, Complex>>& terms,
                       std::size_t num_modes);

namespace models {

/// One number, or one for each edge or for each site, as the term has it.
using Coupling = PerTarget<double>;

/// j Σ Z Z + hx Σ X + hz Σ Z.
PauliSum ising(std::span<const Edge> edges, const Coupling& j = 1, const Coupling& hx = 1,
               const Coupling& hz = 0);
/// Σ (jx X X + jy Y Y + jz Z Z) + hz Σ Z.
PauliSum heisenberg(std::span<const Edge> edges, const Coupling& jx = 1, const Coupling& jy = 1,
                    const Coupling& jz = 1, const Coupling& hz = 0);
/// -t Σ (c†c + h.c.) + u Σ n↑ n↓ - mu Σ n, with site i and spin s on qubit 2i + s.
PauliSum hubbard(std::span<const Edge> edges, const Coupling& t = 1, const Coupling& u = 1,
                 const Coupling& mu = 0);
/// One step: rx(theta) on every site, then rzz(coupling) on every edge.
Circuit kicked_ising(std::span<const Edge> edges, const Angles& theta,
                     const Angles& coupling = -std::numbers::pi / 2);

}  // namespace models
}  // namespace paulium
