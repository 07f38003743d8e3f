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
    if (supports_[k].size() > 1) coupling_ = std::max(coupling_, std::abs(terms_[k].coefficient));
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

template <class Meet>
bool InteractionGraph::search(std::map<Qubit, Trail>& trails, double longest, Qubit last,
                              Meet meet) const {
  std::vector<Qubit> queue;
  queue.reserve(trails.size());
  for (const auto& [qubit, trail] : trails) queue.push_back(qubit);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Qubit from = queue[next];
    const Trail trail = trails.at(from);
    if (2 * trail.length + 1 > longest) return false;
    for (const std::size_t k : terms_touching({from}, last)) {
      for (const Qubit to : supports_[k]) {
        const auto [other, is_new] =
            trails.try_emplace(to, Trail{trail.source, from, trail.length + 1});
        if (is_new) queue.push_back(to);
        if (other->second.source != trail.source && meet(from, to)) return true;
      }
    }
  }
  return true;
}

std::vector<Qubit> InteractionGraph::joined(const std::vector<Qubit>& qubits,
                                            double longest) const {
  std::map<Qubit, Trail> trails;
  std::map<Qubit, Qubit> pieces;
  for (const Qubit qubit : qubits) trails[pieces[qubit] = qubit] = {qubit, qubit, 0};
  std::vector<Qubit> all = qubits;
  std::size_t count = qubits.size();
  search(trails, count > 1 ? longest : 0, ~Qubit{0}, [&](Qubit a, Qubit b) {
    const Qubit kept = pieces[trails[a].source];
    const Qubit merged = pieces[trails[b].source];
    if (kept == merged) return false;
    for (auto& [source, piece] : pieces) piece = piece == merged ? kept : piece;
    for (Qubit on : {a, b}) {
      for (; trails[on].length > 0; on = trails[on].previous) all.push_back(on);
    }
    return --count == 1;
  });
  sort_and_merge(all);
  return all;
}

void InteractionGraph::survey(Cluster& cluster, double longest, Qubit last) const {
  if (cluster.rim.empty()) return;
  std::map<Qubit, Trail> trails;
  for (const Qubit qubit : cluster.qubits) trails[qubit] = {qubit, qubit, 0};
  const bool is_known = search(trails, longest, last, [&](Qubit a, Qubit b) {
    const double length = trails[a].length + trails[b].length + 1;
    if (length > 1) cluster.detour = length;
    return length > 1;
  });
  if (!is_known) cluster.detour = longest;
  std::vector<Qubit> piece{cluster.qubits[0]};
  for (std::size_t had = 0; had < piece.size();) {
    had = piece.size();
    for (const std::size_t k : terms_touching(piece, last)) {
      if (std::ranges::includes(cluster.qubits, supports_[k]))
        piece.insert(piece.end(), supports_[k].begin(), supports_[k].end());
    }
    sort_and_merge(piece);
  }
  cluster.is_split = piece.size() < cluster.qubits.size();
}

std::vector<Term> InteractionGraph::terms_within(const std::vector<Qubit>& qubits) const {
  std::vector<Term> within;
  for (const std::size_t k : terms_touching(qubits, ~Qubit{0})) {
    if (std::ranges::includes(qubits, supports_[k])) within.push_back(terms_[k]);
  }
  return within;
}

double ClusterProbes::tie(std::span<const Complex> values, double beta, double per_link) const {
  const auto size = [&](const Tie& tie) {
    return std::abs(values[tie.both] - values[tie.centre] * values[tie.rim]) *
           std::min(1.0, beta * tie.coupling);
  };
  const double passed = std::isinf(detour) ? 0 : std::pow(per_link, std::max(0.0, detour - 2));
  double most = 0;
  for (const Tie& each : of_string) most = std::max(most, size(each));
  for (const Tie& each : of_letters) most = std::max(most, size(each) * size(each) * passed);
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
  probes.detour = cluster.detour;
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
