#include "methods/ground/charges.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "methods/rounding.hpp"
#include "paulium/algebra/gf2.hpp"
#include "paulium/engine/algebra.hpp"
#include "paulium/engine/propagate.hpp"
#include "sums/state_frame.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Relative to the Hamiltonian. Files round their integrals.
constexpr double kConservedWithin = 1e-6;
/// A charge is propagated this much more coarsely than the Hamiltonian, but within a limit.
constexpr double kCoarserCharge = 30;
constexpr double kCoarsestCharge = 5e-3;
constexpr double kLeastSpread = 1e-6;

/// The cost of flipping each qubit of |0...0⟩.
std::vector<double> flip_costs(const PauliSum& hamiltonian) {
  std::vector<double> costs(hamiltonian.num_qubits());
  hamiltonian.for_each_term([&](const Term& term) {
    const auto is_diagonal = [](PauliString::Piece piece) { return (piece.bits & kLowHalf) == 0; };
    if (!std::ranges::all_of(term.string.pieces(), is_diagonal)) return;
    for (const Qubit qubit : term.string.support()) costs[qubit] -= 2 * term.coefficient.real();
  });
  return costs;
}

}  // namespace

Charges::Charges(Run& run, const PauliSum& hamiltonian, const ProductState& state)
    : run_(run), shifted_(hamiltonian) {
  const std::vector<Qubit> qubits = qubits_in_use(run, hamiltonian);
  const auto is_filled = [&](Qubit qubit) {
    return StateFrame::leave({Letter::Z, qubit}, state).phase != 0;
  };
  const auto charge_of = [&](const std::vector<Qubit>& some) {
    std::vector<Term> terms;
    for (const Qubit qubit : some) {
      const double change = is_filled(qubit) ? -0.5 : 0.5;
      terms.insert(terms.end(), {{{}, change}, {{Letter::Z, qubit}, -change}});
    }
    return PauliSum(terms, hamiltonian.num_qubits());
  };
  const double tolerance = kConservedWithin * (hamiltonian - hamiltonian.trace()).norm();
  const auto is_conserved = [&](const std::vector<Qubit>& some) {
    return commutator(charge_of(some), hamiltonian, options()).norm() <= tolerance;
  };
  if (!is_conserved(qubits)) return;
  std::array<std::vector<Qubit>, 2> spins{qubits};
  for (const bool take_turns : {true, false}) {
    std::array<std::vector<Qubit>, 2> split;
    for (const Qubit qubit : qubits)
      split.at(take_turns ? qubit % 2 : 2 * qubit / hamiltonian.num_qubits()).push_back(qubit);
    if (spins[1].empty() && is_conserved(split[0])) spins = split;
  }

  const std::vector<double> costs = flip_costs(hamiltonian);
  for (const std::vector<Qubit>& some : spins) {
    double add = INFINITY;
    double take = INFINITY;
    for (const Qubit qubit : some) {
      double& least = is_filled(qubit) ? take : add;
      least = std::min(least, costs[qubit]);
    }
    // No term flips a qubit of a spin that is full or empty.
    if (std::isinf(add + take)) continue;
    shifted_ = shifted_ -
               potentials_.emplace_back((add - take) / 2) * charges_.emplace_back(charge_of(some));
  }
  scale_ = (shifted_ - shifted_.trace()).norm(INFINITY);
}

double Charges::cost_of(std::size_t penalty) const {
  return penalty == 0 ? 0 : std::ldexp(scale_, static_cast<int>(penalty) - 5);
}

PauliSum Charges::confined(std::size_t penalty) const {
  PauliSum sum = shifted_;
  for (std::size_t k = 0; k < charges_.size() && penalty > 0; ++k)
    sum = sum + cost_of(penalty) * multiply(charges_[k], charges_[k], options());
  return sum;
}

std::optional<double> Charges::check(const Circuit& circuit, double variance, double threshold,
                                     std::size_t penalty) const {
  double added = 0;
  for (std::size_t k = 0; k < charges_.size(); ++k) {
    Options coarse = options();
    coarse.threshold = std::min(kCoarsestCharge, kCoarserCharge * threshold / scale_);
    coarse.comm = run_.comm();
    const Result found = propagate(charges_[k], circuit, coarse);
    const double noise = steady(found.discarded_norm);
    const double mean = std::abs(found.op.expectation("0"));
    const double spread = std::sqrt(mean * mean + found.op.variance("0"));
    // The next number of the same parity is 2 away. One whose energy is nearer than the least
    // penalty would not show in the variance.
    if (mean > 0.2 + 2 * noise ||
        spread > std::sqrt(variance) / cost_of(1) + 5 * noise + kLeastSpread)
      return std::nullopt;
    added += std::abs(potentials_[k]) * (mean + found.error_bound) +
             cost_of(penalty) * std::pow(spread + found.error_bound, 2);
  }
  return added;
}

bool has_broken_symmetry(const PauliSum& hamiltonian) {
  const std::size_t words = hamiltonian.data().layout.words();
  EchelonBasis strings(words);
  EchelonBasis flips(words);
  std::vector<Word> flip(words);
  std::vector<Word> support(words);
  for_each_row(*hamiltonian.data().terms, [&](const Word* row) {
    for (std::size_t w = 0; w < words; ++w) {
      flip[w] = row[w] & kLowHalf;
      support[w] |= row[w];
    }
    strings.insert({row, words});
    flips.insert(flip);
  });
  // On n qubits, 2n - rank(strings) independent strings commute with all, and n - rank(flips) are
  // diagonal.
  return strings.dimension() < weight_of(support, words) + flips.dimension();
}

}  // namespace paulium::engine
