#include "symmetry/usable_group.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace paulium::engine {
namespace {

/// A subgroup gains too little to pay for many lanes.
constexpr std::size_t kFixersInSubgroup = 48;
constexpr std::size_t kMostTriedGenerators = 128;

bool has_few_fixers(const Symmetry& symmetry, std::size_t most) {
  const std::size_t qubits = symmetry.num_qubits();
  std::vector<std::size_t> sizes(qubits);
  for (const Qubit lowest : orbits_of_qubits(symmetry, qubits)) ++sizes[lowest];
  std::erase_if(sizes, [](std::size_t size) { return size < 2; });
  if (sizes.empty()) return true;
  const auto limit = static_cast<double>(most * std::ranges::min(sizes));
  return PermutationGroup(symmetry.generators(), qubits, 0, limit).order() <= limit;
}

std::size_t qubits_moved(const Permutation& permutation) {
  std::size_t moved = 0;
  for (Qubit qubit = 0; qubit < permutation.size(); ++qubit)
    moved += permutation[qubit] != qubit ? 1 : 0;
  return moved;
}

}  // namespace

std::vector<Qubit> orbits_of_qubits(const Symmetry& symmetry, std::size_t qubits) {
  constexpr Qubit kUnknown = ~Qubit{0};
  std::vector<Qubit> lowest(qubits, kUnknown);
  std::vector<Qubit> waiting;
  for (Qubit first = 0; first < qubits; ++first) {
    for (waiting.push_back(first); !waiting.empty();) {
      const Qubit qubit = waiting.back();
      waiting.pop_back();
      if (lowest[qubit] != kUnknown) continue;
      lowest[qubit] = first;
      if (qubit >= symmetry.num_qubits()) continue;
      for (const Permutation& generator : symmetry.generators())
        waiting.push_back(generator[qubit]);
    }
  }
  return lowest;
}

Symmetry usable_group(const Symmetry& symmetry) {
  if (!symmetry.shape().empty() || has_few_fixers(symmetry, kMostFixers)) return symmetry;
  std::vector<Permutation> offered(symmetry.generators().begin(), symmetry.generators().end());
  std::ranges::stable_sort(offered, std::greater(), qubits_moved);
  offered.resize(std::min(offered.size(), kMostTriedGenerators));
  std::vector<Permutation> kept;
  for (Permutation& generator : offered) {
    kept.push_back(std::move(generator));
    if (!has_few_fixers(Symmetry(kept), kFixersInSubgroup)) kept.pop_back();
  }
  return Symmetry(std::move(kept));
}

SymmetryInUse::SymmetryInUse(const Symmetry& usable, Couplings graph)
    : group(usable),
      couplings(std::move(graph)),
      generators(usable.generators().begin(), usable.generators().end()),
      order(static_cast<std::size_t>(usable.order())),
      orbit_of(orbits_of_qubits(usable, qubits())) {
  for (Permutation& generator : generators) {
    while (generator.size() < qubits()) generator.push_back(static_cast<Qubit>(generator.size()));
  }
}

}  // namespace paulium::engine
