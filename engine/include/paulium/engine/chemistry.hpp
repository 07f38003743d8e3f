// Molecules from their integrals. Orbital p with spin s is qubit 2p + s, and spin 0 is up.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium::chemistry {

inline constexpr std::size_t kMaxOrbitals = 4096;

struct Electrons {
  /// An odd one is up.
  Electrons(std::size_t total) : up(total - total / 2), down(total / 2) {}
  Electrons(std::size_t spin_up, std::size_t spin_down) : up(spin_up), down(spin_down) {}

  std::size_t up;
  std::size_t down;
};

struct Molecule {
  /// From the integrals of n real spatial orbitals, row by row. `two_body` is in chemists' order,
  /// (pq|rs): all n⁴ entries, or packed by four- or eightfold symmetry as PySCF packs them.
  /// Throws std::invalid_argument.
  Molecule(std::span<const double> one_body, std::span<const double> two_body, Electrons electrons,
           double constant = 0);
  Molecule(PauliSum qubit_hamiltonian, std::string determinant)
      : hamiltonian(std::move(qubit_hamiltonian)), hartree_fock(std::move(determinant)) {}

  PauliSum hamiltonian;
  /// A basis state, with 1 for occupied: the determinant that the orbitals were optimised for, in
  /// whatever order they come. If the integrals single none out, it is one of low energy.
  std::string hartree_fock;
};

/// Throws std::invalid_argument, which names the line or the feature, or FileError.
Molecule read_fcidump(const std::filesystem::path& path);
/// The same from the text of such a file.
Molecule parse_fcidump(std::string_view text);

/// The arguments of `Circuit::excitation`.
struct Excitation {
  std::vector<std::int64_t> occupied;
  std::vector<std::int64_t> empty;
};

/// The doubles and then the singles from `hartree_fock` that keep its spin, and every Z2 symmetry
/// of the Hamiltonian. Terms under 1e-9 of the largest count as rounding, and break none.
std::vector<Excitation> excitations(const Molecule& molecule);
/// Their generators, for `Circuit::evolution` and `pool_gradients`.
std::vector<PauliSum> pool(const Molecule& molecule);
/// Those excitations in order. The angle of the k-th is the parameter `t[k]`.
Circuit uccsd(const Molecule& molecule);
/// A start for those angles: the amplitudes of Møller-Plesset theory, from the diagonal of the Fock
/// matrix. Where a gap nearly closes, an angle stops at π/4, which mixes two determinants equally.
std::vector<double> mp2_angles(const Molecule& molecule);

}  // namespace paulium::chemistry
