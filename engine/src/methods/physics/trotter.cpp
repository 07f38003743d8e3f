#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>

#include "paulium/engine/models.hpp"
#include "sums/hermitian.hpp"

namespace paulium {
namespace {

/// Terms on the same qubits form a bundle. Each bundle joins the first round in which its qubits
/// are free, and the widest go first, so a chain gives even bonds, odd bonds, then sites.
std::vector<Term> in_rounds(const PauliSum& layer) {
  std::map<std::pair<std::ptrdiff_t, std::vector<Qubit>>, std::vector<Term>> bundles;
  for (Term& term : layer.terms()) {
    const auto weight = static_cast<std::ptrdiff_t>(term.string.weight());
    if (weight > 0) bundles[{-weight, term.string.support()}].push_back(std::move(term));
  }
  std::vector<std::vector<Term>> rounds;
  std::map<Qubit, std::set<std::size_t>> busy;
  std::size_t first_for_sites = 0;
  for (const auto& [key, terms] : bundles) {
    const std::vector<Qubit>& qubits = key.second;
    std::size_t round = qubits.size() == 1 ? first_for_sites : 0;
    while (
        std::any_of(qubits.begin(), qubits.end(), [&](Qubit q) { return busy[q].contains(round); }))
      ++round;
    for (const Qubit qubit : qubits) busy[qubit].insert(round);
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].insert(rounds[round].end(), terms.begin(), terms.end());
    if (qubits.size() > 1) first_for_sites = rounds.size();
  }
  std::vector<Term> sequence;
  for (const auto& round : rounds) sequence.insert(sequence.end(), round.begin(), round.end());
  return sequence;
}

/// The shares of a step that its parts take. At order 4 they are Suzuki's five of order 2.
std::vector<double> shares_of(int order) {
  if (order != 1 && order != 2 && order != 4)
    throw std::invalid_argument("order must be 1, 2 or 4");
  const double outer = 1 / (4 - std::cbrt(4.0));
  return order == 4 ? std::vector{outer, outer, 1 - 4 * outer, outer, outer} : std::vector{1.0};
}

template <class Change>
Angle changed(Angle angle, Change change) {
  angle.constant = change(angle.constant);
  for (auto& multiple : angle.multiples) multiple.second = change(multiple.second);
  return angle;
}

Angle step_length(const Angle& time, std::size_t steps) {
  if (steps == 0) throw std::invalid_argument("steps must be 1 or more");
  if (!std::isfinite(time.constant)) throw std::invalid_argument("time is NaN or infinite");
  return changed(time, [&](double part) { return part / static_cast<double>(steps); });
}

/// Appends exp(-i time H) to first order, or to second as a half step and its mirror image.
void append_part(Circuit& circuit, std::span<const Term> terms, const Angle& time, bool mirrored) {
  const auto rotate = [&](const Term& term, double share) {
    const auto turn = [&](double part) { return 2 * share * part * term.coefficient.real(); };
    circuit.pauli_rotation(changed(time, turn), term.string);
  };
  for (const Term& term : terms) rotate(term, mirrored && &term != &terms.back() ? 0.5 : 1);
  for (std::size_t k = terms.size(); mirrored && k > 1; --k) rotate(terms[k - 2], 0.5);
}

/// The terms of each part of a step, from its layers. They all follow one order, even where a term
/// is missing from some, or the formula would lose its accuracy.
std::vector<std::vector<Term>> in_one_order(const std::vector<std::vector<PauliSum>>& parts) {
  std::vector<std::vector<Term>> sequences(parts.size());
  for (std::size_t layer = 0; layer < parts[0].size(); ++layer) {
    std::vector<Term> all;
    for (const auto& layers : parts) {
      if (layers.size() != parts[0].size())
        throw std::invalid_argument("hamiltonian must give the same number of layers at all times");
      layers[layer].for_each_term([&](const Term& term) { all.push_back({term.string, 1}); });
    }
    for (const Term& term : in_rounds(PauliSum(all))) {
      for (std::size_t k = 0; k < parts.size(); ++k) {
        const Complex coefficient = parts[k][layer][term.string];
        if (coefficient != 0.0) sequences[k].push_back({term.string, coefficient});
      }
    }
  }
  return sequences;
}

}  // namespace

Circuit trotter(std::span<const PauliSum> layers, const Angle& time, std::size_t steps, int order) {
  const std::vector<double> shares = shares_of(order);
  const Angle length = step_length(time, steps);
  Width width;
  std::vector<Term> sequence;
  for (const PauliSum& layer : layers) {
    width = common_width(width, layer.width());
    const std::vector<Term> terms = in_rounds(engine::as_hermitian(layer, "hamiltonian").gather());
    sequence.insert(sequence.end(), terms.begin(), terms.end());
  }
  Circuit step(width.qubits);
  for (const double share : shares) append_part(step, sequence, share * length, order > 1);
  return step * steps;
}

Circuit trotter(const Drive& hamiltonian, double time, std::size_t steps, int order) {
  const std::vector<double> shares = shares_of(order);
  const double length = step_length(time, steps).constant;
  Width width;
  // The width is known only at the end.
  std::vector<std::vector<Term>> sequences;
  std::size_t gates = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    InterruptHook::poll();
    std::vector<std::vector<PauliSum>> parts;
    auto done = static_cast<double>(step);
    for (const double share : shares) {
      for (PauliSum& layer : parts.emplace_back(hamiltonian((done + share / 2) * length))) {
        width = common_width(width, layer.width());
        layer = engine::as_hermitian(layer, "hamiltonian").gather();
      }
      done += share;
    }
    for (std::vector<Term>& terms : in_one_order(parts))
      gates += sequences.emplace_back(std::move(terms)).size() * (order > 1 ? 2 : 1);
    if (step == 0 && steps > Circuit::kMaxGates / std::max<std::size_t>(gates, 1)) {
      throw std::invalid_argument("steps: the circuit would pass the limit of " +
                                  std::to_string(Circuit::kMaxGates) + " gates");
    }
  }
  Circuit circuit(width.qubits);
  for (std::size_t k = 0; k < sequences.size(); ++k)
    append_part(circuit, std::exchange(sequences[k], {}), shares[k % shares.size()] * length,
                order > 1);
  return circuit;
}

}  // namespace paulium
