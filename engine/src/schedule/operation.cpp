#include "schedule/operation.hpp"

#include <utility>

namespace paulium::engine {

LocalMap::LocalMap(std::vector<Qubit> targets, std::shared_ptr<const Transfer> transfer,
                   bool is_unitary)
    : qubits(std::move(targets)), matrix(std::move(transfer)), unitary(is_unitary) {
  for (const unsigned code : matrix->moves()) moves.push_back(local_string(code, qubits));
  for (unsigned to = 1; to < matrix->size(); ++to) spreads |= (*matrix)(to, 0) != 0;
}

bool Operation::operator==(const Operation& other) const {
  return kind == other.kind && cos == other.cos && sin == other.sin && gates == other.gates &&
         generator == other.generator && derivative == other.derivative &&
         centered == other.centered &&
         (!tableau || tableau->changed() == other.tableau->changed()) &&
         (!noise || *noise == *other.noise) && (!local || *local == *other.local) &&
         (!damping || *damping == *other.damping);
}

std::size_t Operation::bytes() const {
  constexpr std::size_t kInLists = 48;
  constexpr std::size_t kOfAllocation = 32;
  const auto of_string = [](const PauliString& string) {
    return kOfAllocation + string.pieces().size_bytes();
  };
  std::size_t all = sizeof(Operation) + kInLists + of_string(generator);
  if (noise) all += (noise->probes.size() + 1) * (sizeof(PauliString) + 3 * kOfAllocation);
  if (local) all += (local->moves.size() + 2) * (sizeof(PauliString) + 2 * kOfAllocation);
  for (const Tableau* map : {tableau.get(), inverse_tableau.get()}) {
    if (map == nullptr) continue;
    all += map->changed().size() * (sizeof(Tableau::Images) + 4 * kOfAllocation) +
           map->size() * sizeof(PauliString::Piece);
  }
  return all;
}

std::size_t bytes_of(std::span<const Operation> operations) {
  std::size_t all = 0;
  for (const Operation& operation : operations) all += operation.bytes();
  return all;
}

Noise noise_of(const Transfer& diagonal, std::span<const Qubit> qubits) {
  Noise noise;
  std::vector<unsigned> codes{0};
  for (unsigned bit = 0; bit < 2 * qubits.size(); ++bit) {
    bool matters = false;
    for (unsigned code = 0; code < diagonal.size(); ++code) {
      const unsigned other = code ^ 1U << bit;
      matters |= diagonal(code, code) != diagonal(other, other);
    }
    if (!matters) continue;
    // A Z detects the X bit, and an X the Z bit.
    noise.probes.push_back(local_string(1U << (bit ^ 1), qubits));
    for (std::size_t k = 0, known = codes.size(); k < known; ++k) {
      codes.push_back(codes[k] | 1U << bit);
    }
  }
  for (const unsigned code : codes) noise.factors.push_back(diagonal(code, code));
  return noise;
}

}  // namespace paulium::engine
