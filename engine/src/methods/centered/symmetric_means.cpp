#include "methods/centered/symmetric_means.hpp"

#include <map>

namespace paulium::engine {

std::vector<bool> average_over_orbits(const FusedCircuit& fused, std::span<const Qubit> orbit_of,
                                      std::span<Spin> means) {
  struct Total {
    Spin sum{};
    double count = 0;
  };
  std::vector<bool> is_last(means.size());
  std::size_t gate = 0;
  std::size_t next = 0;
  for (const std::size_t end : fused.merges) {
    std::map<Qubit, std::vector<std::size_t>> places;
    for (; gate < end; ++gate) {
      for (const Qubit qubit : fused.gates[gate].qubits) places[qubit].push_back(next++);
    }
    std::map<Qubit, Total> totals;
    for (const auto& [qubit, own] : places) {
      is_last[own.back()] = true;
      Total& total = totals[orbit_of[qubit]];
      for (unsigned p = 0; p < 3; ++p) total.sum[p] += means[own.back()][p];
      ++total.count;
    }
    for (const auto& [qubit, own] : places) {
      const auto& [sum, count] = totals[orbit_of[qubit]];
      for (unsigned p = 0; p < 3; ++p) {
        const double correction = sum[p] / count - means[own.back()][p];
        for (const std::size_t place : own) means[place][p] += correction;
      }
    }
  }
  return is_last;
}

}  // namespace paulium::engine
