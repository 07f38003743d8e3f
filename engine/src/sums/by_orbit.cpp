#include "sums/by_orbit.hpp"

#include <sstream>
#include <stdexcept>

#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Coefficients that should be equal may differ by this share, from rounding.
constexpr double kInvarianceTolerance = 1e-12;

}  // namespace

PauliSum by_orbit(Run& run, const Orbits& orbits, const PauliSum& sum, const char* name) {
  if (sum.num_qubits() > orbits.num_qubits() ||
      (sum.width().fixed && sum.num_qubits() < orbits.num_qubits())) {
    throw std::invalid_argument("widths do not match: " + std::string(name) + " has " +
                                std::to_string(sum.num_qubits()) + " qubits, and the symmetry " +
                                std::to_string(orbits.num_qubits()));
  }
  const PauliSum whole = sum.gather();
  std::vector<Term> chosen;
  std::vector<Word> packed(orbits.layout().words());
  whole.for_each_term([&](const Term& term) {
    for (const PauliString& next : orbits.neighbours(term.string)) {
      const Complex there = whole[next];
      if (std::abs(there - term.coefficient) <= kInvarianceTolerance * std::abs(there)) continue;
      std::ostringstream message;
      message.precision(15);
      const auto show = [&](Complex value) {
        value.imag() == 0 ? message << value.real() : message << value;
      };
      message << name << " is not invariant under the translations: " << term.string.sparse_label()
              << " has coefficient ";
      show(term.coefficient);
      message << ", but " << next.sparse_label() << " has ";
      show(there);
      throw std::invalid_argument(message.str());
    }
    orbits.layout().pack(term.string, packed.data());
    orbits.choose(packed.data());
    if (orbits.layout().unpack(packed.data()) == term.string) chosen.push_back(term);
  });
  return copy_into(run, PauliSum(chosen, orbits.num_qubits()), orbits.layout());
}

}  // namespace paulium::engine
