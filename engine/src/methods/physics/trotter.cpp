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
void append_in_rounds(const PauliSum& layer, std::vector<Term>& sequence) {
  std::map<std::pair<std::ptrdiff_t, std::vector<Qubit>>, std::vector<Term>> bundles;
  for (Term& term : layer.gather().terms()) {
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
  for (const auto& round : rounds) sequence.insert(sequence.end(), round.begin(), round.end());
}

/// Appends exp(-i time H) to first order, or to second as a half step and its mirror image.
void append_step(Circuit& circuit, std::span<const Term> terms, double time, bool mirrored) {
  const auto rotate = [&](const Term& term, double share) {
    circuit.pauli_rotation(2 * share * time * term.coefficient.real(), term.string);
  };
  for (const Term& term : terms) rotate(term, mirrored && &term != &terms.back() ? 0.5 : 1);
  for (std::size_t k = terms.size(); mirrored && k > 1; --k) rotate(terms[k - 2], 0.5);
}

}  // namespace

Circuit trotter(std::span<const PauliSum> layers, double time, std::size_t steps, int order) {
  if (order != 1 && order != 2 && order != 4)
    throw std::invalid_argument("order must be 1, 2 or 4");
  if (steps == 0) throw std::invalid_argument("steps must be 1 or more");
  if (!std::isfinite(time)) throw std::invalid_argument("time is NaN or infinite");
  Width width;
  std::vector<Term> sequence;
  for (const PauliSum& layer : layers) {
    width = common_width(width, layer.width());
    append_in_rounds(engine::as_hermitian(layer, "hamiltonian"), sequence);
  }
  Circuit step(width.qubits);
  const double length = time / static_cast<double>(steps);
  if (order == 4) {
    // Suzuki's five second-order steps.
    const double outer = 1 / (4 - std::cbrt(4.0));
    for (const double share : {outer, outer, 1 - 4 * outer, outer, outer}) {
      append_step(step, sequence, share * length, true);
    }
  } else {
    append_step(step, sequence, length, order == 2);
  }
  return step * steps;
}

}  // namespace paulium
