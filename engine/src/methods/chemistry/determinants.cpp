// Which orbitals a molecule's electrons fill. Files list orbitals in many orders and do not say.
// Every choice here goes by energies and gradients, so the order decides only between equals.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "methods/chemistry/fock.hpp"

namespace paulium::engine {
namespace {

/// Energies that differ by less than this share of the largest level are equal.
constexpr double kDegenerate = 1e-9;

/// The search ends after so many multiplications, or determinants.
constexpr std::size_t kSearchWork = 300'000'000;
constexpr std::size_t kMostSearched = 20'000;

/// Orbitals are taken to be localised if no determinant's residual is under this.
constexpr double kNotCanonical = 0.3;

/// Two orbitals exchange their fillings.
struct OrbitalMove {
  double energy;
  std::size_t p;
  std::size_t q;

  Filling applied_to(Filling filling) const {
    std::swap(filling[p], filling[q]);
    return filling;
  }
};

template <class Visit>
void for_each_move(const Fock& fock, const Filling& filling, Visit visit) {
  InterruptHook::poll();
  const std::vector<BySpin> levels = fock.levels(filling);
  std::vector<double> own(filling.size());
  for (std::size_t p = 0; p < filling.size(); ++p) own[p] = fock.repulsion(p);
  std::vector<double> coulomb;
  std::vector<double> exchange;
  for (std::size_t p = 0; p < filling.size(); ++p) {
    if (filling[p] == 0) continue;
    coulomb.assign(filling.size(), 0);
    exchange.assign(filling.size(), 0);
    for (const Fock::Field& field : fock.fields_on(p)) {
      coulomb[field.orbital] += field.coulomb;
      exchange[field.orbital] += field.exchange;
    }
    for (std::size_t q = 0; q < filling.size(); ++q) {
      if (filling[q] >= filling[p]) continue;
      // So many electrons of each spin go from p to q.
      const double a = occupation(filling[p])[0] - occupation(filling[q])[0];
      const double b = occupation(filling[p])[1] - occupation(filling[q])[1];
      visit(OrbitalMove{a * (levels[q][0] - levels[p][0]) + b * (levels[q][1] - levels[p][1]) +
                            a * b * (own[p] + own[q]) - (a + b) * (a + b) * coulomb[q] +
                            (a + b) * exchange[q],
                        p, q});
    }
  }
}

/// Each pair, and then each lone electron, takes the empty orbital with the lowest level.
Filling built_up(const Fock& fock, std::vector<BySpin> levels, chemistry::Electrons electrons,
                 double tolerance) {
  Filling filling(levels.size());
  for (std::size_t k = 0; k < std::max(electrons.up, electrons.down); ++k) {
    std::size_t lowest = std::find(filling.begin(), filling.end(), 0) - filling.begin();
    for (std::size_t p = lowest; p < filling.size(); ++p) {
      if (filling[p] == 0 && levels[p][0] < levels[lowest][0] - tolerance) lowest = p;
    }
    filling[lowest] = k < std::min(electrons.up, electrons.down) ? 2 : 1;
    for (const Fock::Field& field : fock.fields_on(lowest))
      levels[field.orbital][0] += field.of(occupation(filling[lowest]))[0];
  }
  return filling;
}

/// Makes the best move for as long as one gains.
Filling lowered(const Fock& fock, Filling filling, double tolerance) {
  for (std::size_t round = 0; round < 2 * filling.size(); ++round) {
    OrbitalMove best{0, 0, 0};
    for_each_move(fock, filling, [&](const OrbitalMove& move) {
      if (move.energy + tolerance < best.energy) best = move;
    });
    if (best.p == best.q) break;
    filling = best.applied_to(std::move(filling));
  }
  return filling;
}

/// How unlikely it is that the orbitals were made for a determinant, as a logarithm. A small
/// residual speaks for it. Its energy speaks against it, since symmetry alone can make the residual
/// of an absurd one vanish. On 884 sets of orbitals from PySCF (SCF, DFT, CASSCF, localised), the
/// choices barely change if any one constant here changes by half.
class Doubt {
 public:
  Doubt(const Fock& fock, const SpatialSymmetry& symmetry, Fock::Entries entries)
      : fock_(fock), symmetry_(symmetry), entries_(entries), shells_(fock.shells()) {}

  /// `energy` is above that of the lowest determinant. It costs little, and is never above `of`.
  double at_least(const Filling& filling, double energy) const {
    return std::asinh(energy / kUsualExcitation) + std::log(kOddsOnWholeShell) * split(filling) +
           (has_symmetry(filling) ? 0 : std::log(kOddsOnHeader)) + std::log(kConverged);
  }

  double of(const Filling& filling, double energy) const {
    const auto [norm, count] = fock_.residual(filling, entries_);
    // A few entries may vanish by chance.
    const double trust = std::min(1.0, static_cast<double>(count) / (is_whole() ? 3 : 20));
    return at_least(filling, energy) + trust * std::log(norm + kConverged) - std::log(kConverged);
  }

 private:
  /// In hartree.
  static constexpr double kUsualExcitation = 0.2;
  /// The residual that a loose SCF, or five printed digits, leave.
  static constexpr double kConverged = 1e-4;
  static constexpr double kOddsOnWholeShell = 3;
  static constexpr double kOddsOnHeader = 300;

  bool is_whole() const { return entries_ == Fock::Entries::all; }

  /// The shells that have both a full and an empty orbital. An SCF would have parted their levels.
  double split(const Filling& filling) const {
    return static_cast<double>(
        std::count_if(shells_.begin(), shells_.end(), [&](const auto& shell) {
          const auto has = [&](int electrons) {
            return std::any_of(shell.begin(), shell.end(),
                               [&](std::size_t p) { return filling[p] == electrons; });
          };
          return has(0) && has(2);
        }));
  }

  bool has_symmetry(const Filling& filling) const {
    unsigned mismatch = symmetry_.state;
    for (std::size_t p = 0; p < symmetry_.orbitals.size(); ++p)
      mismatch ^= filling[p] == 1 ? symmetry_.orbitals[p] : 0;
    return mismatch == 0;
  }

  const Fock& fock_;
  const SpatialSymmetry& symmetry_;
  Fock::Entries entries_;
  std::vector<std::vector<std::size_t>> shells_;
};

/// It goes on from the likeliest determinant so far, and tries the lowest moves first.
Filling likeliest(const Fock& fock, const Filling& lowest, const Doubt& doubt) {
  struct Found {
    Filling filling;
    double energy;
  };
  constexpr double kRounding = 1e-9;
  const std::size_t most = std::min(kMostSearched, kSearchWork / (fock.size() + lowest.size()));
  Filling best = lowest;
  double least = doubt.of(lowest, 0);
  std::set<Filling> seen{lowest};
  std::multimap<double, Found> open{{least, {lowest, 0}}};
  for (std::size_t tried = 0; !open.empty() && tried < most;) {
    const Found from = open.extract(open.begin()).mapped();
    std::multimap<double, OrbitalMove> moves;
    for_each_move(fock, from.filling, [&](const OrbitalMove& move) {
      if (moves.size() >= most - tried && move.energy >= moves.rbegin()->first) return;
      moves.emplace(move.energy, move);
      if (moves.size() > most - tried) moves.erase(std::prev(moves.end()));
    });
    for (const auto& [gain, move] : moves) {
      Found next{move.applied_to(from.filling), from.energy + gain};
      if (!seen.insert(next.filling).second) continue;
      ++tried;
      if (doubt.at_least(next.filling, next.energy) >= least) continue;
      const double own = doubt.of(next.filling, next.energy);
      if (own < least - kRounding) std::tie(least, best) = std::tie(own, next.filling);
      open.emplace(own, std::move(next));
    }
  }
  return best;
}

}  // namespace

void check_electrons_fit(std::size_t orbitals, chemistry::Electrons electrons) {
  if (electrons.up <= orbitals && electrons.down <= orbitals) return;
  throw std::invalid_argument(std::to_string(electrons.up) + " electrons of spin up and " +
                              std::to_string(electrons.down) + " of spin down do not fit in " +
                              std::to_string(orbitals) + " orbitals");
}

std::string reference_determinant(const Integrals& integrals, chemistry::Electrons electrons,
                                  const SpatialSymmetry& symmetry) {
  const Fock fock(integrals);
  const std::vector<BySpin> bare = fock.levels(Filling(integrals.orbitals));
  double tolerance = 0;
  for (const auto& levels : {bare, fock.levels(Filling(integrals.orbitals, 2))}) {
    for (const BySpin& level : levels)
      tolerance = std::max(tolerance, kDegenerate * std::abs(level[0]));
  }
  const Filling lowest = lowered(fock, built_up(fock, bare, electrons, tolerance), tolerance);
  Filling found = likeliest(fock, lowest, Doubt(fock, symmetry, Fock::Entries::all));
  if (fock.residual(found, Fock::Entries::all).norm > kNotCanonical)
    found = likeliest(fock, lowest, Doubt(fock, symmetry, Fock::Entries::gradient));
  const std::array<const char*, 3> bits{"00", electrons.up > electrons.down ? "10" : "01", "11"};
  std::string determinant;
  for (const std::size_t filled : found) determinant += bits.at(filled);
  return determinant;
}

}  // namespace paulium::engine
