// Hamiltonians and circuits of common models. Their qubits run up to the highest site of an edge.
#pragma once

#include <cstddef>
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
Circuit trotter(std::span<const PauliSum> layers, double time, std::size_t steps, int order = 1);
inline Circuit trotter(const PauliSum& hamiltonian, double time, std::size_t steps, int order = 1) {
  return trotter({&hamiltonian, 1}, time, steps, order);
}

/// Maps products of fermion operators, such as "3^ 1", to qubits. 1 is occupied.
PauliSum jordan_wigner(const std::vector<std::pair<std::string, Complex>>& terms,
                       std::size_t num_modes);

namespace models {

/// j Σ Z Z + hx Σ X + hz Σ Z.
PauliSum ising(std::span<const Edge> edges, double j = 1, double hx = 1, double hz = 0);
/// Σ (jx X X + jy Y Y + jz Z Z) + hz Σ Z.
PauliSum heisenberg(std::span<const Edge> edges, double jx = 1, double jy = 1, double jz = 1,
                    double hz = 0);
/// -t Σ (c†c + h.c.) + u Σ n↑ n↓ - mu Σ n, with site i and spin s on qubit 2i + s.
PauliSum hubbard(std::span<const Edge> edges, double t = 1, double u = 1, double mu = 0);
/// One step: rx(theta) on every site, then rzz(coupling) on every edge.
Circuit kicked_ising(std::span<const Edge> edges, double theta,
                     double coupling = -std::numbers::pi / 2);

}  // namespace models
}  // namespace paulium
