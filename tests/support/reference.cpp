#include "support/reference.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numbers>
#include <numeric>

#include "rules/sampler.hpp"
#include "simd/scalar_lanes.hpp"
#include "storage/size_switches.hpp"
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
  const double sin = rounded_if_whole(std::sin(gate.angle.constant)) * (heisenberg ? 1 : -1);
  const double cos = rounded_if_whole(std::cos(gate.angle.constant));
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
  std::map<std::string, Dense> paulis;
  for (const auto& label : all_labels(qubits.size())) paulis[label] = pauli_matrix(label);
  std::map<std::string, std::map<std::string, double>> images;
  for (const auto& [from, string] : paulis) {
    std::vector<Dense> parts;
    parts.reserve(kraus.size());
    for (const Dense& k : kraus) parts.push_back(dagger(k) * string * k);
    for (const auto& [to, probe] : paulis) {
      double entry = 0;
      for (const Dense& part : parts) entry += inner(probe, part).real();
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

/// A Pauli error is a rotation by π that happens with probability p.
LabelledTerms flip(LabelledTerms terms, const Gate& gate) {
  const double number = gate.channel->probabilities()[0];
  const double p = gate.kind == GateKind::pauli_error ? number : (1 - std::exp(-2 * number)) / 2;
  const LabelledTerms flipped =
      rotate(terms, {.generator = gate.generator, .angle = std::numbers::pi}, true);
  for (auto& [label, value] : terms) value = (1 - p) * value + p * flipped.at(label);
  return terms;
}

/// From the textbook definitions.
std::vector<Dense> kraus_matrices(const Gate& gate) {
  if (!gate.channel) return {clifford_matrices().at(std::string(gate_name(gate.kind)))};
  std::vector<Dense> matrices;
  for (const GateMatrix& matrix : gate.channel->matrices()) matrices.push_back({matrix});
  if (!matrices.empty()) return matrices;
  const std::vector<double>& p = gate.channel->probabilities();
  if (gate.kind == GateKind::amplitude_damping || gate.kind == GateKind::reset) {
    const double gamma = p.empty() ? 1 : p[0];
    return {Dense{{1, 0, 0, std::sqrt(1 - gamma)}}, Dense{{0, std::sqrt(gamma), 0, 0}}};
  }
  const auto labels = all_labels(gate.qubits.size());
  const auto add = [&](double chance, const std::string& label) {
    for (Number& entry : matrices.emplace_back(pauli_matrix(label)).entries)
      entry *= std::sqrt(chance);
  };
  double none = 1;
  for (std::size_t k = 1; k < labels.size(); ++k) {
    double chance = p[0] / static_cast<double>(labels.size() - 1);
    if (gate.kind == GateKind::dephase) chance = labels[k] == "Z" ? p[0] : 0;
    if (gate.kind == GateKind::pauli_channel) chance = p[labels[k][0] - 'X'];
    add(chance, labels[k]);
    none -= chance;
  }
  add(none, labels[0]);
  return matrices;
}

double chance_for(const std::string& label, Word seed, std::size_t gates) {
  const auto layout = engine::Layout::identity(label.size());
  std::vector<Word> row(layout.words());
  layout.pack(PauliString(label), row.data());
  const engine::Sampler sampler(seed, layout);
  using Words = engine::WordLanes<engine::ScalarLanes>::Words;
  return engine::Sampler::draw<engine::ScalarLanes>(Words{sampler.hash(row.data(), row.size())},
                                                    sampler.key(gates));
}

void damp(LabelledTerms& terms, const Gate& gate) {
  const std::vector<double>& numbers = gate.channel->probabilities();
  for (auto& [label, value] : terms) {
    const auto weight = static_cast<double>(reference_weight(label, Weight::pauli));
    if (weight > numbers[1]) value *= std::exp(-numbers[0] * (weight - numbers[1]));
  }
}

void truncate(Reference& state, const Options& options, const ExtraRule& rule, std::size_t gates) {
  for (auto& [label, value] : state.terms) {
    const double size = std::abs(value);
    const std::size_t weight = reference_weight(label, options.weight);
    const double share = size * std::pow(options.weight_decay, weight) / options.threshold;
    double factor = 0;
    if (size > 0 && weight <= options.max_weight.value_or(SIZE_MAX)) {
      if (share >= (options.sample ? 1 - 1e-13 : 1)) {
        factor = rule ? rule(label, size) : 1;
      } else if (options.sample && chance_for(label, options.seed, gates) < share * share) {
        factor = 1 / share;
      }
    }
    state.error_bound += std::abs(1 - factor) * size;
    state.discarded_squares += std::pow((1 - factor) * size, 2);
    value *= factor;
  }
  std::erase_if(state.terms, [](const auto& term) { return term.second == 0.0; });
}

}  // namespace

std::size_t reference_weight(std::string label, Weight weight) {
  const auto count = [&](char letter) { return std::count(label.begin(), label.end(), letter); };
  if (weight != Weight::majorana)
    return count('X') + count('Y') + (weight == Weight::pauli ? count('Z') : 0);
  // Divides by Majorana operators, from the highest mode down, until the identity is left.
  std::size_t operators = 0;
  for (std::size_t q = label.size(); q-- > 0;) {
    if (label[q] == 'I') continue;
    operators += label[q] == 'Z' ? 2 : 1;
    for (std::size_t below = 0; below < q && label[q] != 'Z'; ++below)
      label[below] = times('Z', label[below]).first;
  }
  return operators;
}

LabelledTerms labelled(const PauliSum& sum, std::size_t qubits) {
  LabelledTerms terms;
  for (const Term& term : sum.terms()) {
    std::string label = term.string.dense_label();
    label.resize(qubits, 'I');
    EXPECT_TRUE(terms.emplace(label, term.coefficient).second) << label << " is there twice";
  }
  return terms;
}

Reference reference_propagate(const PauliSum& op, const Circuit& circuit, const Options& options,
                              const ExtraRule& rule) {
  const bool heisenberg = options.picture == Picture::heisenberg;
  Reference state{labelled(op, circuit.num_qubits())};
  truncate(state, options, rule, 0);
  for (std::size_t k = 0; k < circuit.size(); ++k) {
    const Gate& gate = circuit.gates()[heisenberg ? circuit.size() - 1 - k : k];
    if (gate.kind == GateKind::rotation) {
      state.terms = rotate(state.terms, gate, heisenberg);
    } else if (gate.kind == GateKind::pauli_error || gate.kind == GateKind::pauli_lindblad) {
      state.terms = flip(state.terms, gate);
    } else if (gate.kind == GateKind::damp_weight) {
      damp(state.terms, gate);
    } else {
      std::vector<Dense> matrices = kraus_matrices(gate);
      for (Dense& matrix : matrices) matrix = heisenberg ? matrix : dagger(matrix);
      state.terms = transform(state.terms, gate.qubits, matrices);
    }
    truncate(state, options, rule, k + 1);
  }
  return state;
}

void expect_reference(const PauliSum& op, const Circuit& circuit, const Options& options,
                      const ExtraRule& rule) {
  const Reference expected = reference_propagate(op, circuit, options, rule);
  // Ranks may be threads of this process, and only one of them may write to it.
  if (options.comm.size() == 1) engine::method_switches.shortcut_terms.taken = false;
  const Result result = propagate(op, circuit, options);
  EXPECT_TRUE(agree(labelled(result.op.gather(), circuit.num_qubits()), expected.terms));
  EXPECT_NEAR(result.discarded_norm, std::sqrt(expected.discarded_squares), 1e-11);
  // A doomed coset is counted before its stage spreads it, which keeps its 2-norm and not its
  // 1-norm.
  const double rounding = 1e-11 * (1 + expected.error_bound);
  EXPECT_LE(result.error_bound, expected.error_bound + rounding);
  const bool none_doomed = !engine::method_switches.shortcut_terms.taken || rule;
  EXPECT_GE(result.error_bound + rounding,
            none_doomed ? expected.error_bound : result.discarded_norm);
}

LabelledTerms reference_product(const LabelledTerms& a, const LabelledTerms& b, double sign) {
  LabelledTerms product;
  for (const auto& [left, x] : a) {
    for (const auto& [right, y] : b) {
      std::string label = left;
      Complex phase = 1;
      for (std::size_t q = 0; q < label.size(); ++q) {
        const auto [letter, factor] = times(left[q], right[q]);
        label[q] = letter;
        phase *= factor;
      }
      product[label] += x * y * (phase + sign * std::conj(phase));
    }
  }
  return product;
}

Options written_order(unsigned seed, double threshold) {
  return {.threshold = threshold,
          .picture = seed / 2 % 2 == 0 ? Picture::heisenberg : Picture::schrodinger,
          .reorder = false};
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

std::vector<GateMatrix> Random::kraus(std::size_t arity, std::size_t count, double strength) {
  // The columns of the stacked matrices must be orthonormal.
  const std::size_t side = std::size_t{1} << arity;
  std::vector<std::vector<Complex>> columns;
  std::vector<GateMatrix> matrices(count, GateMatrix(side * side));
  for (std::size_t j = 0; j < side; ++j) {
    std::vector<Complex> column(side * count);
    for (Complex& entry : column) entry = {uniform(strength), uniform(strength)};
    column[j] += 1;
    const auto dot = [&](const std::vector<Complex>& other) {
      return std::inner_product(other.begin(), other.end(), column.begin(), Complex(), std::plus(),
                                [](Complex a, Complex b) { return std::conj(a) * b; });
    };
    for (const auto& other : columns) {
      const Complex along = dot(other);
      for (std::size_t k = 0; k < column.size(); ++k) column[k] -= along * other[k];
    }
    const double norm = std::sqrt(dot(column).real());
    for (std::size_t k = 0; k < column.size(); ++k) {
      matrices[k / side][k % side * side + j] = column[k] /= norm;
    }
    columns.push_back(column);
  }
  return matrices;
}

void Random::add_channel(Circuit& circuit, std::size_t kinds) {
  const std::size_t qubits = circuit.num_qubits();
  const std::size_t first = below(qubits);
  const std::size_t arity = 1 + below(5) / 2;
  std::vector<std::size_t> block{first, (first + 2) % qubits, (first + 1) % qubits};
  const Pairs pair(Edge(block[0], block[1]));
  block.resize(arity);
  const double p = 0.1 + uniform(0.1);
  const std::array<std::function<void()>, 9> choices{
      [&] { circuit.depolarize(p, first); },
      [&] { circuit.depolarize2(p, pair); },
      [&] { circuit.dephase(p, first); },
      [&] {
        circuit.pauli_channel({p, p / 2, p / 3}, first);
      },
      [&] { circuit.pauli_error(p, label(qubits, 1 + below(qubits))); },
      [&] { circuit.amplitude_damping(p, first); },
      [&] { circuit.unitary(kraus(arity, 1, 0.1)[0], block); },
      [&] { circuit.kraus(kraus(arity, 2, 0.1), block); },
      [&] { circuit.reset(first); }};
  choices.at(below(kinds))();
}

Circuit Random::with_channels(const Circuit& clean, std::size_t kinds, std::size_t run) {
  Circuit circuit(clean.num_qubits());
  for (std::size_t k = 0; k < clean.size(); ++k) {
    circuit += clean.slice(k, 1);
    for (std::size_t added = 0; added < run && (k + 1) % run == 0; ++added)
      add_channel(circuit, kinds);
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
