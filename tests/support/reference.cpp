#include "support/reference.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <numeric>

#include "support/dense.hpp"

namespace paulium::test {
namespace {

/// a·b as a letter and a phase, from XY = iZ and its cyclic shifts.
std::pair<char, Complex> times(char a, char b) {
  if (a == b) return {'I', 1};
  if (a == 'I' || b == 'I') return {a == 'I' ? b : a, 1};
  const char third = static_cast<char>('X' + 'Y' + 'Z' - a - b);
  return {third, (b - a + 3) % 3 == 1 ? kI : -kI};
}

double rounded_if_whole(double value) {
  return std::abs(value - std::round(value)) <= 1e-12 ? std::round(value) : value;
}

LabelledTerms rotate(const LabelledTerms& terms, const Gate& gate, bool heisenberg) {
  const std::string generator = gate.generator.dense_label();
  const double sin = rounded_if_whole(std::sin(gate.angle)) * (heisenberg ? 1 : -1);
  const double cos = rounded_if_whole(std::cos(gate.angle));
  LabelledTerms next;
  for (const auto& [label, value] : terms) {
    std::string product = label;
    Complex phase = kI;
    for (std::size_t q = 0; q < generator.size(); ++q) {
      if (generator[q] == 'I') continue;
      const auto [letter, factor] = times(generator[q], label[q]);
      product[q] = letter;
      phase *= factor;
    }
    if (phase.real() == 0) {
      next[label] += value;
    } else {
      next[label] += cos * value;
      next[product] += phase.real() * sin * value;
    }
  }
  return next;
}

/// Applies P -> sum of K†PK on some qubits, from dense matrices.
LabelledTerms transform(const LabelledTerms& terms, const std::vector<Qubit>& qubits,
                        const std::vector<Dense>& kraus) {
  std::map<std::string, std::map<std::string, double>> images;
  for (const auto& from : all_labels(qubits.size())) {
    for (const auto& to : all_labels(qubits.size())) {
      double entry = 0;
      for (const Dense& k : kraus) {
        entry += inner(pauli_matrix(to), dagger(k) * pauli_matrix(from) * k).real();
      }
      if (rounded_if_whole(entry) != 0) images[from][to] = rounded_if_whole(entry);
    }
  }
  LabelledTerms next;
  for (const auto& [label, value] : terms) {
    std::string letters;
    for (const Qubit q : qubits) letters += label[q];
    std::string image = label;
    for (const auto& [to, entry] : images[letters]) {
      for (std::size_t k = 0; k < qubits.size(); ++k) image[qubits[k]] = to[k];
      next[image] += entry * value;
    }
  }
  return next;
}

void truncate(Reference& state, const Options& options) {
  std::erase_if(state.terms, [&](const auto& term) {
    const double size = std::abs(term.second);
    const std::size_t weight =
        term.first.size() - std::count(term.first.begin(), term.first.end(), 'I');
    if (size > 0 && size >= options.threshold && weight <= options.max_weight.value_or(SIZE_MAX))
      return false;
    state.error_bound += size;
    state.discarded_squares += size * size;
    return true;
  });
}

}  // namespace

LabelledTerms labelled(const PauliSum& sum, std::size_t qubits) {
  LabelledTerms terms;
  for (const Term& term : sum.terms()) {
    std::string label = term.string.dense_label();
    label.resize(qubits, 'I');
    EXPECT_TRUE(terms.emplace(label, term.coefficient).second) << label << " is there twice";
  }
  return terms;
}

Reference reference_propagate(const PauliSum& op, const Circuit& circuit, const Options& options) {
  const bool heisenberg = options.picture == Picture::heisenberg;
  Reference state{labelled(op, circuit.num_qubits())};
  truncate(state, options);
  for (std::size_t k = 0; k < circuit.size(); ++k) {
    const Gate& gate = circuit.gates()[heisenberg ? circuit.size() - 1 - k : k];
    if (gate.kind == GateKind::rotation) {
      state.terms = rotate(state.terms, gate, heisenberg);
    } else {
      const Dense& matrix = clifford_matrices().at(std::string(gate_name(gate.kind)));
      state.terms = transform(state.terms, gate.qubits, {heisenberg ? matrix : dagger(matrix)});
    }
    truncate(state, options);
  }
  return state;
}

testing::AssertionResult agree(const LabelledTerms& a, const LabelledTerms& b, double tolerance,
                               bool same_strings) {
  for (const auto& [mine, theirs] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [label, value] : *mine) {
      const auto found = theirs->find(label);
      const Complex other = found == theirs->end() ? 0 : found->second;
      if (std::abs(value - other) > tolerance || (same_strings && found == theirs->end())) {
        return testing::AssertionFailure() << label << ": " << value << " against " << other;
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult same_bits(const PauliSum& a, const PauliSum& b) {
  const Arrays left = a.to_arrays();
  const Arrays right = b.to_arrays();
  if (left.x == right.x && left.z == right.z &&
      (left.x.empty() || std::memcmp(left.coefficients.data(), right.coefficients.data(),
                                     a.size() * sizeof(Complex)) == 0)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "sums of " << a.size() << " and " << b.size() << " differ";
}

std::string Random::label(std::size_t qubits, std::size_t weight) {
  std::string letters(qubits, 'I');
  for (std::size_t k = 0; k < weight; ++k) letters[below(qubits)] = "XYZ"[below(3)];
  return letters;
}

PauliSum Random::sum(std::size_t qubits, std::size_t weight, std::size_t terms, bool complex) {
  std::vector<Term> all;
  for (std::size_t k = 0; k < terms; ++k) {
    all.push_back({PauliString(label(qubits, weight)), {uniform(1), complex ? uniform(1) : 0}});
  }
  return PauliSum(all, qubits);
}

void Random::add_clifford(Circuit& circuit) {
  const std::size_t qubits = circuit.num_qubits();
  const auto kind = static_cast<GateKind>(below(clifford_matrices().size()));
  const std::size_t first = below(qubits);
  std::vector<std::int64_t> targets{static_cast<std::int64_t>(first)};
  if (clifford_arity(kind) == 2) {
    targets.push_back(static_cast<std::int64_t>((first + 1 + below(qubits - 1)) % qubits));
  }
  circuit.clifford(kind, targets);
}

Circuit Random::circuit(std::size_t qubits, std::size_t gates, double angle) {
  Circuit circuit(qubits);
  while (circuit.size() < gates) {
    const std::size_t choice = below(10);
    if (choice < 3) {
      add_clifford(circuit);
    } else if (choice == 3) {
      circuit.pauli_rotation(std::numbers::pi / 2 * static_cast<double>(below(8)),
                             label(qubits, 3));
    } else {
      circuit.pauli_rotation(uniform(angle), label(qubits, choice == 4 ? qubits : 1 + below(3)));
    }
  }
  return circuit;
}

Circuit Random::layers(std::size_t qubits, std::size_t count, double angle) {
  constexpr std::size_t kGatesInLayer = 16;
  Circuit circuit(qubits);
  for (std::size_t layer = 0; layer < count; ++layer) {
    std::vector<PauliString> generators;
    for (std::size_t tries = 0; generators.size() < kGatesInLayer; ++tries) {
      PauliString next(label(qubits, below(8) == 0 ? qubits : 1 + below(3)));
      if (generators.size() > 1 && (below(4) == 0 || tries > 100)) {
        next = (generators[below(generators.size())] * generators[below(generators.size())]).string;
      }
      if (std::all_of(generators.begin(), generators.end(),
                      [&](const PauliString& other) { return other.commutes(next); })) {
        generators.push_back(next);
        circuit.pauli_rotation(uniform(angle), next);
      }
    }
    for (std::size_t k = below(2) * std::min<std::size_t>(qubits, 40); k > 0; --k) {
      add_clifford(circuit);
    }
  }
  return circuit;
}

Circuit tilted_ising(std::size_t side, std::size_t steps) {
  std::vector<int> all(side * side);
  std::iota(all.begin(), all.end(), 0);
  return Circuit(all.size()).rzz(0.075, lattices::square(side, side)).rz(0.05, all).rx(0.05, all) *
         steps;
}

PauliSum central_zz(std::size_t side) {
  const std::size_t site = side / 2 * side + side / 2 - 1;
  return "Z" + std::to_string(site) + " Z" + std::to_string(site + 1);
}

}  // namespace paulium::test
