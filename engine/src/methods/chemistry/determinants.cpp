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

// Of `Fock::residual`. An SCF leaves 1e-5 or less as a rule, and 3e-4 if it has barely converged.
// The determinants next to it have gradients of 1e-3 to 1e-1, and 1e-2 or more in all entries.
constexpr double kSurelyStationary = 1e-5;
constexpr double kPerhapsStationary = 3e-4;
constexpr double kPerhapsCanonical = 2e-3;
constexpr double kLeastImprovement = 30;

/// The search for a stationary determinant ends after so many multiplications, or determinants.
constexpr std::size_t kSearchWork = 100'000'000;
constexpr std::size_t kMostSearched = 4000;

/// Two orbitals exchange their fillings.
struct Move {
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
  for (std::size_t p = 0; p < filling.size(); ++p) {
    for (const Fock::Field& field : fock.fields_on(p))
      own[p] += field.orbital == p ? field.coulomb : 0;
  }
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
      visit(Move{a * (levels[q][0] - levels[p][0]) + b * (levels[q][1] - levels[p][1]) +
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

/// Makes the best move for as long as one gains. To reach the wanted symmetry is the larger gain.
Filling lowered(const Fock& fock, Filling filling, const SpatialSymmetry& symmetry,
                double tolerance) {
  const auto lone = [&](std::size_t p, int electrons) {
    return electrons == 1 && !symmetry.orbitals.empty() ? symmetry.orbitals[p] : 0;
  };
  for (std::size_t round = 0; round < 2 * filling.size(); ++round) {
    unsigned mismatch = symmetry.state;
    for (std::size_t p = 0; p < filling.size(); ++p) mismatch ^= lone(p, filling[p]);
    Move best{0, 0, 0};
    bool is_wrong = mismatch != 0;
    for_each_move(fock, filling, [&](const Move& move) {
      const auto [energy, p, q] = move;
      const bool wrong = mismatch != (lone(p, filling[p]) ^ lone(p, filling[q]) ^
                                      lone(q, filling[p]) ^ lone(q, filling[q]));
      if (std::pair(wrong, energy + tolerance) >= std::pair(is_wrong, best.energy)) return;
      best = move;
      is_wrong = wrong;
    });
    if (best.p == best.q) break;
    filling = best.applied_to(std::move(filling));
  }
  return filling;
}

/// The determinant that the orbitals were optimised for, if one near `start` stands out as that.
/// It goes on from the smallest residual so far, and tries the lowest moves first.
std::optional<Filling> stationary_near(const Fock& fock, const Filling& start,
                                       Fock::Entries entries) {
  const double first = fock.residual(start, entries).value_or(0);
  if (first <= kSurelyStationary) return start;
  const double wanted =
      std::min(entries == Fock::Entries::all ? kPerhapsCanonical : kPerhapsStationary,
               first / kLeastImprovement);
  const std::size_t each = fock.size() + start.size();
  const std::size_t most = std::min(kMostSearched, kSearchWork / each);
  std::set<Filling> seen{start};
  for (std::multimap<double, Filling> open{{first, start}}; !open.empty();) {
    const Filling from = open.extract(open.begin()).mapped();
    std::multimap<double, Move> moves;
    for_each_move(fock, from, [&](const Move& move) {
      if (moves.size() > most && move.energy >= moves.rbegin()->first) return;
      moves.emplace(move.energy, move);
      if (moves.size() > most + 1) moves.erase(std::prev(moves.end()));
    });
    for (const auto& [energy, move] : moves) {
      Filling next = move.applied_to(from);
      if (!seen.insert(next).second) continue;
      const double residual = fock.residual(next, entries).value_or(INFINITY);
      if (residual <= wanted) return stationary_near(fock, next, entries).value_or(next);
      if (seen.size() > most) return std::nullopt;
      open.emplace(residual, std::move(next));
    }
  }
  return std::nullopt;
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
  const Filling lowest =
      lowered(fock, built_up(fock, bare, electrons, tolerance), symmetry, tolerance);
  // Where symmetry is high, several determinants are stationary, but only one is canonical.
  std::optional<Filling> found = stationary_near(fock, lowest, Fock::Entries::all);
  if (!found) found = stationary_near(fock, lowest, Fock::Entries::gradient);
  const std::array<const char*, 3> bits{"00", electrons.up > electrons.down ? "10" : "01", "11"};
  std::string determinant;
  for (const std::size_t filled : found.value_or(lowest)) determinant += bits.at(filled);
  return determinant;
}

}  // namespace paulium::engine
