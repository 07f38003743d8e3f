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

using Couplings = std::initializer_list<std::pair<Letter, double>>;

PauliSum spins(std::span<const Edge> edges, Couplings bonds, Couplings fields) {
  const std::vector<Qubit> sites = sites_of(edges);
  std::vector<Term> terms;
  for (const auto& [letter, strength] : bonds) {
    for (const auto& [a, b] : edges) {
      terms.push_back({(PauliString(letter, a) * PauliString(letter, b)).string, strength});
    }
  }
  for (const auto& [letter, strength] : fields) {
    for (const Qubit site : sites) terms.push_back({{letter, site}, strength});
  }
  return PauliSum(terms, sites.size());
}

}  // namespace

PauliSum ising(std::span<const Edge> edges, double j, double hx, double hz) {
  return spins(edges, {{Letter::Z, j}}, {{Letter::X, hx}, {Letter::Z, hz}});
}

PauliSum heisenberg(std::span<const Edge> edges, double jx, double jy, double jz, double hz) {
  return spins(edges, {{Letter::X, jx}, {Letter::Y, jy}, {Letter::Z, jz}}, {{Letter::Z, hz}});
}

PauliSum hubbard(std::span<const Edge> edges, double t, double u, double mu) {
  const auto hop = [](Qubit to, Qubit from) {
    return std::to_string(to) + "^ " + std::to_string(from);
  };
  const std::vector<Qubit> sites = sites_of(edges);
  std::vector<std::pair<std::string, Complex>> terms;
  for (const Qubit spin : {0, 1}) {
    for (const auto& [a, b] : edges) {
      terms.emplace_back(hop(2 * a + spin, 2 * b + spin), -t);
      terms.emplace_back(hop(2 * b + spin, 2 * a + spin), -t);
    }
    for (const Qubit site : sites) terms.emplace_back(hop(2 * site + spin, 2 * site + spin), -mu);
  }
  for (const Qubit site : sites) {
    terms.emplace_back(hop(2 * site, 2 * site) + " " + hop(2 * site + 1, 2 * site + 1), u);
  }
  return jordan_wigner(terms, 2 * sites.size());
}

Circuit kicked_ising(std::span<const Edge> edges, double theta, double coupling) {
  const std::vector<Qubit> sites = sites_of(edges);
  return Circuit(sites.size()).rx(theta, sites).rzz(coupling, edges);
}

}  // namespace paulium::models
