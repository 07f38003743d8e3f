#include <algorithm>
#include <array>
#include <stdexcept>
#include <tuple>

#include "methods/chemistry/sector.hpp"
#include "paulium/algebra/fermions.hpp"
#include "paulium/engine/chemistry.hpp"
#include "sums/measures.hpp"

namespace paulium::chemistry {
namespace {

/// Of the largest coefficient but the identity's.
constexpr double kSymmetryRounding = 1e-9;
constexpr std::size_t kMaxDoubles = Circuit::kMaxGates / 8;

using Modes = std::vector<std::int64_t>;

/// The groups of one or two modes with this filling, by how many of them have spin down.
std::array<std::vector<Modes>, 3> groups_of(const std::string& state, char filling, int size) {
  std::array<std::vector<Modes>, 3> groups;
  const auto modes = static_cast<std::int64_t>(state.size());
  for (std::int64_t a = 0; a < modes; ++a) {
    if (state[a] != filling) continue;
    if (size == 1) groups[a % 2].push_back({a});
    for (std::int64_t b = a + 1; size == 2 && b < modes; ++b) {
      if (state[b] == filling) groups[a % 2 + b % 2].push_back({a, b});
    }
  }
  return groups;
}

}  // namespace

std::vector<Excitation> excitations(const Molecule& molecule) {
  const std::string& state = molecule.hartree_fock;
  const PauliSum& whole = molecule.hamiltonian;
  if (state.size() != whole.num_qubits() || state.find_first_not_of("01") != std::string::npos)
    throw std::invalid_argument("hartree_fock must have a 0 or a 1 for each qubit");
  engine::Run run(whole.comm());
  const double largest = engine::sizes_of(run, whole).largest;
  const engine::Sector sector(run, whole, state, kSymmetryRounding * largest);
  std::vector<Excitation> found;
  for (const int size : {2, 1}) {
    const auto from = groups_of(state, '1', size);
    const auto to = groups_of(state, '0', size);
    if (from[1].size() * to[1].size() > kMaxDoubles) {
      throw std::invalid_argument("the molecule is past the limit of " +
                                  std::to_string(kMaxDoubles) + " double excitations");
    }
    for (std::size_t down = 0; down < from.size(); ++down) {
      for (const Modes& occupied : from[down]) {
        InterruptHook::poll();
        for (const Modes& empty : to[down]) {
          PauliString flip;
          for (const Modes* modes : {&occupied, &empty}) {
            for (const std::int64_t mode : *modes) flip.set(static_cast<Qubit>(mode), Letter::X);
          }
          if (sector.holds(flip)) found.push_back({occupied, empty});
        }
      }
    }
  }
  std::sort(found.begin(), found.end(), [](const Excitation& a, const Excitation& b) {
    if (a.empty.size() != b.empty.size()) return a.empty.size() > b.empty.size();
    return std::tie(a.occupied, a.empty) < std::tie(b.occupied, b.empty);
  });
  return found;
}

std::vector<PauliSum> pool(const Molecule& molecule) {
  const std::size_t qubits = molecule.hartree_fock.size();
  std::vector<PauliSum> generators;
  for (const auto& [occupied, empty] : excitations(molecule)) {
    InterruptHook::poll();
    generators.emplace_back(excitation_generator(occupied, empty, qubits), qubits);
  }
  return generators;
}

Circuit uccsd(const Molecule& molecule) {
  Circuit circuit(molecule.hartree_fock.size());
  std::size_t k = 0;
  for (const auto& [occupied, empty] : excitations(molecule))
    circuit.excitation(Parameter("t[" + std::to_string(k++) + "]"), occupied, empty);
  return circuit;
}

}  // namespace paulium::chemistry
