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

/// The basis state with the first orbitals filled. Throws std::invalid_argument if they do not fit.
std::string first_determinant(std::size_t orbitals, chemistry::Electrons electrons);

/// Exchanges the fillings of two orbitals for as long as that lowers the determinant's energy.
std::string lowered_determinant(const Integrals& integrals, std::string determinant);

}  // namespace paulium::engine
