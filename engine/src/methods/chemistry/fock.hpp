#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "methods/chemistry/integrals.hpp"

namespace paulium::engine {

/// The electrons in each orbital: 0, 1 or 2. Those that are alone all have the same spin.
using Filling = std::vector<std::uint8_t>;

/// A number for the spin that has more electrons, and one for the other.
using BySpin = std::array<double, 2>;

inline BySpin occupation(int electrons) {
  return {electrons > 0 ? 1.0 : 0, electrons > 1 ? 1.0 : 0};
}

/// The Fock matrices of a molecule's determinants. Its size follows the number of integrals.
class Fock {
 public:
  /// What the electrons of one orbital r add to an entry (p, q): (pq|rr), and (pr|rq).
  struct Field {
    Qubit orbital;
    double coulomb;
    double exchange;

    BySpin of(BySpin electrons) const {
      const double direct = (electrons[0] + electrons[1]) * coulomb;
      return {direct - electrons[0] * exchange, direct - electrons[1] * exchange};
    }
  };

  explicit Fock(const Integrals& integrals);

  /// The diagonal: the energy of an electron in each orbital, beside those of the determinant.
  std::vector<BySpin> levels(const Filling& filling) const;
  /// Those that act on the level of orbital p.
  std::span<const Field> fields_on(std::size_t p) const { return diagonal_[p].fields; }

  /// The sets of two or more orbitals that are degenerate.
  std::vector<std::vector<std::size_t>> shells() const;
  /// The integral (pp|pp).
  double repulsion(std::size_t p) const;

  /// What vanishes for the determinant that the orbitals were optimised for.
  enum class Entries {
    /// All off the diagonal, if the orbitals are canonical.
    all,
    /// Those between different fillings, which are the energy's gradient: Brillouin's theorem.
    gradient
  };
  struct Residual {
    /// Over that of all entries if no integrals cancelled.
    double norm = 0;
    /// The entries that symmetry does not forbid.
    std::size_t count = 0;
  };
  Residual residual(const Filling& filling, Entries entries) const;
  /// The multiplications that it takes.
  std::size_t size() const { return size_; }

 private:
  struct Entry {
    Qubit p = 0;
    Qubit q = 0;
    double core = 0;
    std::vector<Field> fields{};

    BySpin in(const Filling& filling) const;
    double magnitude() const;
  };

  std::vector<Entry> diagonal_;
  /// With p above q.
  std::vector<Entry> off_diagonal_;
  double uncancelled_ = 0;
  std::size_t size_ = 0;
};

}  // namespace paulium::engine
