#include "symmetry/couplings.hpp"

#include <algorithm>

namespace paulium::engine {

void Couplings::add(const PauliString& string) {
  // A long string is taken as a line, in which each qubit meets the next few.
  constexpr std::size_t kMostJoined = 8;
  const std::vector<Qubit> qubits = string.support();
  const auto join = [&](Qubit from, Qubit to) {
    std::vector<Qubit>& list = neighbours_[from];
    const auto place = std::ranges::lower_bound(list, to);
    if (place == list.end() || *place != to) list.insert(place, to);
  };
  for (std::size_t a = 0; a < qubits.size(); ++a) {
    for (std::size_t b = a + 1; b < std::min(qubits.size(), a + kMostJoined); ++b) {
      join(qubits[a], qubits[b]);
      join(qubits[b], qubits[a]);
    }
  }
}

std::vector<std::uint32_t> Couplings::distances_from(Qubit start, std::uint32_t most) const {
  std::vector<std::uint32_t> distances(qubits(), kApart);
  distances[start] = 0;
  std::vector<Qubit> reached{start};
  for (std::size_t k = 0; k < reached.size() && reached.size() < qubits(); ++k) {
    const std::uint32_t next = distances[reached[k]] + 1;
    if (next > most) break;
    for (const Qubit qubit : neighbours_[reached[k]]) {
      if (distances[qubit] != kApart) continue;
      distances[qubit] = next;
      reached.push_back(qubit);
    }
  }
  return distances;
}

}  // namespace paulium::engine
