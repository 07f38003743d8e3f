#include "methods/solvers/continuous/clusters.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace paulium::engine {
namespace {

template <class T>
void sort_and_merge(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

std::size_t place_in(const std::vector<Qubit>& qubits, Qubit qubit) {
  return std::ranges::lower_bound(qubits, qubit) - qubits.begin();
}

}  // namespace

InteractionGraph::InteractionGraph(const PauliSum& h, bool relabels)
    : terms_(h.terms()), width_(h.width()), relabels_(relabels) {
  for (std::size_t k = 0; k < terms_.size(); ++k) {
    for (const Qubit qubit : supports_.emplace_back(terms_[k].string.support()))
      terms_on_[qubit].push_back(k);
  }
  for (const auto& [qubit, terms] : terms_on_) qubits_.push_back(qubit);
}

std::vector<std::size_t> InteractionGraph::terms_touching(const std::vector<Qubit>& qubits,
                                                          Qubit last) const {
  std::vector<std::size_t> found;
  for (const Qubit qubit : qubits) {
    if (const auto on = terms_on_.find(qubit); on != terms_on_.end())
      std::ranges::copy_if(on->second, std::back_inserter(found),
                           [&](std::size_t k) { return supports_[k].back() <= last; });
  }
  sort_and_merge(found);
  return found;
}

Cluster InteractionGraph::ball(std::vector<Qubit> centre, std::size_t radius, Qubit last) const {
  Cluster cluster{std::move(centre), {}};
  for (std::size_t shell = 0; shell < radius; ++shell) {
    for (const std::size_t k : terms_touching(cluster.qubits, last))
      cluster.qubits.insert(cluster.qubits.end(), supports_[k].begin(), supports_[k].end());
    sort_and_merge(cluster.qubits);
  }
  for (const std::size_t k : terms_touching(cluster.qubits, last)) {
    if (std::ranges::includes(cluster.qubits, supports_[k])) continue;
    Term& inside = cluster.rim.emplace_back(Term{{}, terms_[k].coefficient});
    terms_[k].string.for_each_letter([&](Qubit qubit, Letter letter) {
      if (std::ranges::binary_search(cluster.qubits, qubit)) inside.string.set(qubit, letter);
    });
  }
  return cluster;
}

std::vector<Term> InteractionGraph::terms_within(const std::vector<Qubit>& qubits) const {
  std::vector<Term> within;
  for (const std::size_t k : terms_touching(qubits, ~Qubit{0})) {
    if (std::ranges::includes(qubits, supports_[k])) within.push_back(terms_[k]);
  }
  return within;
}

double ClusterProbes::tie(std::span<const Complex> values, double beta) const {
  const auto size = [&](const Tie& tie) {
    return std::abs(values[tie.both] - values[tie.centre] * values[tie.rim]) *
           std::min(1.0, beta * tie.coupling);
  };
  double most = 0;
  for (const Tie& each : of_string) most = std::max(most, size(each));
  for (const Tie& each : of_letters) most = std::max(most, size(each) * size(each));
  return most;
}

std::size_t ClusterList::add(const InteractionGraph& graph, const std::vector<Qubit>& qubits) {
  const std::vector<Term> terms = graph.terms_within(qubits);
  std::vector<Word> key{qubits.size()};
  if (!graph.relabels()) key.insert(key.end(), qubits.begin(), qubits.end());
  for (const Term& term : terms) {
    key.insert(key.end(), {term.string.weight(), std::bit_cast<Word>(term.coefficient.real())});
    term.string.for_each_letter([&](Qubit qubit, Letter letter) {
      key.push_back(4 * place_in(qubits, qubit) + static_cast<Word>(letter));
    });
  }
  const auto [found, is_new] = places_.try_emplace(std::move(key), entries_.size());
  if (is_new) entries_.push_back({PauliSum(terms).with_width(graph.width()), {}, qubits, {}});
  return found->second;
}

ClusterProbes ClusterList::add_probes(std::size_t place, const Cluster& cluster,
                                      const PauliString& string, bool with_value) {
  Entry& entry = entries_[place];
  const auto probe = [&](const PauliString& own) {
    PauliString moved;
    own.for_each_letter([&](Qubit qubit, Letter letter) {
      moved.set(entry.qubits[place_in(cluster.qubits, qubit)], letter);
    });
    const auto [found, is_new] =
        entry.places.try_emplace(moved.sparse_label(), entry.probes.size());
    if (is_new) entry.probes.emplace_back(std::vector<Term>{{moved, 1}});
    return found->second;
  };
  const auto add_ties = [&](const PauliString& centre, std::vector<ClusterProbes::Tie>& ties) {
    for (const auto& [rim, coupling] : cluster.rim) {
      if (centre.commutes(rim))
        ties.push_back(
            {probe((centre * rim).string), probe(centre), probe(rim), std::abs(coupling)});
    }
  };
  ClusterProbes probes;
  if (with_value) {
    probes.value = probe(string);
    add_ties(string, probes.of_string);
  }
  string.for_each_letter([&](Qubit qubit, Letter own) {
    for (const Letter letter : {Letter::X, Letter::Y, Letter::Z}) {
      if (!with_value || letter == own) add_ties(PauliString(letter, qubit), probes.of_letters);
    }
  });
  return probes;
}

}  // namespace paulium::engine
