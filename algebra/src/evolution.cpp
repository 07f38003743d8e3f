// Gates that are runs of commuting rotations.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "paulium/algebra/circuit.hpp"
#include "paulium/algebra/fermions.hpp"
#include "paulium/algebra/interrupt.hpp"

namespace paulium {
namespace {

/// Of the largest coefficient.
constexpr double kImaginaryRounding = 1e-10;

void check_hermitian(std::span<const Term> terms) {
  double largest = 0;
  for (const Term& term : terms) largest = std::max(largest, std::abs(term.coefficient));
  for (const Term& term : terms) {
    if (std::abs(term.coefficient.imag()) <= kImaginaryRounding * largest) continue;
    throw std::invalid_argument("evolution: generator must be Hermitian, but the coefficient of " +
                                term.string.sparse_label() + " is not real");
  }
}

/// Only strings with different letters on some qubit are compared.
void check_commuting(std::span<const Term> terms) {
  std::unordered_map<Qubit, std::array<std::vector<std::size_t>, 4>> with_letter;
  std::vector<std::size_t> compared_with(terms.size(), SIZE_MAX);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    InterruptHook::poll();
    const PauliString& string = terms[k].string;
    string.for_each_letter([&](Qubit qubit, Letter letter) {
      auto& lists = with_letter[qubit];
      auto& own = lists[static_cast<unsigned>(letter)];
      for (const auto& list : lists) {
        if (&list == &own) continue;
        for (const std::size_t other : list) {
          if (std::exchange(compared_with[other], k) == k || string.commutes(terms[other].string))
            continue;
          throw std::invalid_argument(
              "evolution: the strings of generator must commute, but " +
              terms[other].string.sparse_label() + " and " + string.sparse_label() +
              " do not: use trotter, or one evolution for each commuting part");
        }
      }
      own.push_back(k);
    });
  }
}

}  // namespace

Circuit& Circuit::evolution(const Angle& angle, std::span<const Term> generator) {
  check_hermitian(generator);
  check_commuting(generator);
  Circuit rotations(num_qubits_);
  for (const Term& term : generator) {
    if (term.string.is_identity()) continue;
    rotations.pauli_rotation(angle * term.coefficient.real(), fitted("evolution", term.string));
  }
  // A phase alone still keeps its parameters in the circuit.
  if (rotations.size() == 0) rotations.pauli_rotation(angle, PauliString());
  return *this += rotations;
}

Circuit& Circuit::excitation(const Angle& angle, const Qubits& occupied, const Qubits& empty) {
  return evolution(angle, excitation_generator(occupied.indices, empty.indices, num_qubits_));
}

}  // namespace paulium
