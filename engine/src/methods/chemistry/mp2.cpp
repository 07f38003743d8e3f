#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "paulium/algebra/fermions.hpp"
#include "paulium/algebra/interrupt.hpp"
#include "paulium/engine/chemistry.hpp"

namespace paulium::chemistry {
namespace {

/// What a term makes of a basis state: a multiple of the state with some modes flipped.
struct Amplitude {
  Amplitude(const Term& term, const std::string& state) : value(term.coefficient) {
    term.string.for_each_letter([&](Qubit qubit, Letter letter) {
      if (letter != Letter::Z) flips.push_back(qubit);
      if (letter != Letter::X && state[qubit] == '1') value = -value;
      if (letter == Letter::Y) value = {-value.imag(), value.real()};
    });
  }

  std::vector<Qubit> flips;
  Complex value;
};

}  // namespace

std::vector<double> mp2_angles(const Molecule& molecule) {
  const std::vector<Excitation> all = excitations(molecule);
  const std::string& state = molecule.hartree_fock;
  // What it costs to fill or empty one mode: the orbital's energy, or its negative.
  std::vector<double> costs(state.size());
  std::map<std::vector<Qubit>, Complex> couplings;
  molecule.hamiltonian.gather().for_each_term([&](const Term& term) {
    InterruptHook::poll();
    const auto [flips, value] = Amplitude(term, state);
    if (flips.empty()) {
      for (const Qubit mode : term.string.support()) costs[mode] -= 2 * value.real();
    } else {
      couplings[flips] += value;
    }
  });
  std::vector<double> angles;
  for (const auto& [occupied, empty] : all) {
    InterruptHook::poll();
    // The state moves along -iG/2, so this is half the slope of the energy.
    double pull = 0;
    double gap = 0;
    for (const Term& term : excitation_generator(occupied, empty, state.size())) {
      const auto [flips, value] = Amplitude(term, state);
      pull += (std::conj(Complex(0, -0.5) * value) * couplings[flips]).real();
    }
    for (std::size_t k = 0; k < empty.size(); ++k) gap += costs[occupied[k]] + costs[empty[k]];
    constexpr double kEvenMix = std::numbers::pi / 4;
    angles.push_back(pull == 0 ? 0 : std::clamp(-pull / std::abs(gap), -kEvenMix, kEvenMix));
  }
  return angles;
}

}  // namespace paulium::chemistry
