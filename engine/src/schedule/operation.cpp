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
         (!tableau || tableau->changed() == other.tableau->changed()) &&
         (!noise || *noise == *other.noise) && (!local || *local == *other.local) &&
         (!damping || *damping == *other.damping);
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
