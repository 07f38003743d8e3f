#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "paulium/engine/chemistry.hpp"

namespace paulium::engine {

/// The integrals of real orbitals that are not zero. One stands for all that symmetry makes equal.
struct Integrals {
  /// Copies that symmetry makes equal may differ by this share of the largest integral.
  static constexpr double kAsymmetry = 1e-7;

  struct OneBody {
    std::array<Qubit, 2> orbitals;
    double value;
  };
  /// In chemists' order.
  struct TwoBody {
    std::array<Qubit, 4> orbitals;
    double value;
  };

  std::size_t orbitals = 0;
  double constant = 0;
  std::vector<OneBody> one_body{};
  std::vector<TwoBody> two_body{};
};

/// By Jordan-Wigner. It makes at most a few dozen rows of each integral.
PauliSum qubit_hamiltonian(const Integrals& integrals);

/// Throws std::invalid_argument if they do not.
void check_electrons_fit(std::size_t orbitals, chemistry::Electrons electrons);

/// Irreducible representations of D2h or a subgroup, numbered so that a product is an exclusive or.
struct SpatialSymmetry {
  /// Empty if the symmetry is not known.
  std::vector<unsigned> orbitals{};
  unsigned state = 0;
};

/// As a basis state: the determinant that the orbitals were optimised for, or else a lowest one.
std::string reference_determinant(const Integrals& integrals, chemistry::Electrons electrons,
                                  const SpatialSymmetry& symmetry = {});

}  // namespace paulium::engine
