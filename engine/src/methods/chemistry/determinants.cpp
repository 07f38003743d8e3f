#include <stdexcept>

#include "methods/chemistry/integrals.hpp"

namespace paulium::engine {
namespace {

/// The integrals that a determinant's energy depends on.
class DiagonalIntegrals {
 public:
  explicit DiagonalIntegrals(const Integrals& integrals)
      : size_(integrals.orbitals), core_(size_), coulomb_(size_ * size_), exchange_(size_ * size_) {
    for (const auto& [at, value] : integrals.one_body) {
      if (at[0] == at[1]) core_[at[0]] = value;
    }
    for (const auto& [at, value] : integrals.two_body) {
      const auto [p, q, r, s] = at;
      if (p == q && r == s) coulomb_[p * size_ + r] = coulomb_[r * size_ + p] = value;
      if (std::minmax(p, q) == std::minmax(r, s))
        exchange_[p * size_ + q] = exchange_[q * size_ + p] = value;
    }
  }

  /// Between two modes. It is 0 for a mode and itself.
  double repulsion(std::size_t a, std::size_t b) const {
    const std::size_t at = a / 2 * size_ + b / 2;
    return coulomb_[at] - (a % 2 == b % 2 ? exchange_[at] : 0);
  }

  /// The energy of an electron in each mode, beside those of the determinant.
  std::vector<double> levels(const std::string& determinant) const {
    std::vector<double> energies(determinant.size());
    for (std::size_t a = 0; a < determinant.size(); ++a) {
      energies[a] = core_[a / 2];
      for (std::size_t b = 0; b < determinant.size(); ++b)
        energies[a] += determinant[b] == '1' ? repulsion(a, b) : 0;
    }
    return energies;
  }

 private:
  std::size_t size_;
  std::vector<double> core_;
  std::vector<double> coulomb_;
  std::vector<double> exchange_;
};

double change_by_exchange(const DiagonalIntegrals& integrals, const std::vector<double>& levels,
                          const std::string& determinant, std::size_t p, std::size_t q) {
  const std::array modes{2 * p, 2 * p + 1, 2 * q, 2 * q + 1};
  const auto gained = [&](std::size_t k) {
    return determinant[modes[k ^ 2]] - determinant[modes[k]];
  };
  double change = 0;
  for (std::size_t a = 0; a < modes.size(); ++a) {
    change += gained(a) * levels[modes[a]];
    for (std::size_t b = 0; b < a; ++b)
      change += gained(a) * gained(b) * integrals.repulsion(modes[a], modes[b]);
  }
  return change;
}

}  // namespace

std::string first_determinant(std::size_t orbitals, chemistry::Electrons electrons) {
  if (electrons.up > orbitals || electrons.down > orbitals) {
    throw std::invalid_argument(std::to_string(electrons.up) + " electrons of spin up and " +
                                std::to_string(electrons.down) + " of spin down do not fit in " +
                                std::to_string(orbitals) + " orbitals");
  }
  std::string determinant(2 * orbitals, '0');
  for (std::size_t p = 0; p < electrons.up; ++p) determinant[2 * p] = '1';
  for (std::size_t p = 0; p < electrons.down; ++p) determinant[2 * p + 1] = '1';
  return determinant;
}

std::string lowered_determinant(const Integrals& integrals, std::string determinant) {
  // Degenerate orbitals keep their order.
  constexpr double kLeastGain = 1e-6;
  const DiagonalIntegrals diagonal(integrals);
  for (std::size_t round = 0; round < 2 * integrals.orbitals; ++round) {
    InterruptHook::poll();
    const std::vector<double> levels = diagonal.levels(determinant);
    double best = -kLeastGain;
    std::array<std::size_t, 2> chosen{};
    for (std::size_t p = 0; p < integrals.orbitals; ++p) {
      for (std::size_t q = 0; q < p; ++q) {
        const double change = change_by_exchange(diagonal, levels, determinant, p, q);
        if (change >= best) continue;
        best = change;
        chosen = {p, q};
      }
    }
    if (chosen[0] == chosen[1]) break;
    for (const std::size_t spin : {0, 1})
      std::swap(determinant[2 * chosen[0] + spin], determinant[2 * chosen[1] + spin]);
  }
  return determinant;
}

}  // namespace paulium::engine
