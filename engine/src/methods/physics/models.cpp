#include "paulium/engine/models.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace paulium::models {
namespace {

std::vector<Qubit> sites_of(std::span<const Edge> edges) {
  std::size_t count = 0;
  for (const auto& [a, b] : edges) {
    if (a == b)
      throw std::invalid_argument("edges: site " + std::to_string(a) + " is joined to itself");
    count = std::max(count, std::size_t{std::max(a, b)} + 1);
  }
  std::vector<Qubit> sites(Width::exactly(count).qubits);
  std::iota(sites.begin(), sites.end(), 0);
  return sites;
}

struct SpinTerm {
  const char* name;
  Letter letter;
  const Coupling& strength;
};
using SpinTerms = std::initializer_list<SpinTerm>;

PauliSum spins(std::span<const Edge> edges, SpinTerms bonds, SpinTerms fields) {
  const std::vector<Qubit> sites = sites_of(edges);
  std::vector<Term> terms;
  for (const auto& [name, letter, strength] : bonds) {
    strength.check_count(name, edges.size(), "edge");
    for (std::size_t k = 0; k < edges.size(); ++k) {
      const auto [a, b] = edges[k];
      terms.push_back({(PauliString(letter, a) * PauliString(letter, b)).string, strength[k]});
    }
  }
  for (const auto& [name, letter, strength] : fields) {
    strength.check_count(name, sites.size(), "site");
    for (const Qubit site : sites) terms.push_back({{letter, site}, strength[site]});
  }
  return PauliSum(terms, sites.size());
}

}  // namespace

PauliSum ising(std::span<const Edge> edges, const Coupling& j, const Coupling& hx,
               const Coupling& hz) {
  return spins(edges, {{"j", Letter::Z, j}}, {{"hx", Letter::X, hx}, {"hz", Letter::Z, hz}});
}

PauliSum heisenberg(std::span<const Edge> edges, const Coupling& jx, const Coupling& jy,
                    const Coupling& jz, const Coupling& hz) {
  return spins(edges, {{"jx", Letter::X, jx}, {"jy", Letter::Y, jy}, {"jz", Letter::Z, jz}},
               {{"hz", Letter::Z, hz}});
}

PauliSum hubbard(std::span<const Edge> edges, const Coupling& t, const Coupling& u,
                 const Coupling& mu) {
  const auto hop = [](Qubit to, Qubit from) {
    return std::to_string(to) + "^ " + std::to_string(from);
  };
  const std::vector<Qubit> sites = sites_of(edges);
  t.check_count("t", edges.size(), "edge");
  u.check_count("u", sites.size(), "site");
  mu.check_count("mu", sites.size(), "site");
  std::vector<std::pair<std::string, Complex>> terms;
  for (const Qubit spin : {0, 1}) {
    for (std::size_t k = 0; k < edges.size(); ++k) {
      const auto [a, b] = edges[k];
      terms.emplace_back(hop(2 * a + spin, 2 * b + spin), -t[k]);
      terms.emplace_back(hop(2 * b + spin, 2 * a + spin), -t[k]);
    }
    for (const Qubit site : sites)
      terms.emplace_back(hop(2 * site + spin, 2 * site + spin), -mu[site]);
  }
  for (const Qubit site : sites) {
    terms.emplace_back(hop(2 * site, 2 * site) + " " + hop(2 * site + 1, 2 * site + 1), u[site]);
  }
  return jordan_wigner(terms, 2 * sites.size());
}

Circuit kicked_ising(std::span<const Edge> edges, const Angles& theta, const Angles& coupling) {
  const std::vector<Qubit> sites = sites_of(edges);
  theta.check_count("theta", sites.size(), "site");
  coupling.check_count("coupling", edges.size(), "edge");
  return Circuit(sites.size()).rx(theta, sites).rzz(coupling, edges);
}

}  // namespace paulium::models
