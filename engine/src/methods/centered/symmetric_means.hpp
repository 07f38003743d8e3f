#pragma once

#include <span>

#include "methods/centered/fusion.hpp"
#include "schedule/centered_map.hpp"

namespace paulium::engine {

/// Averages the guide's means over each orbit of qubits at each merge. The means on the way there
/// get the same correction, so that they stay smooth. Returns, for each mean, whether it is its
/// qubit's last before a merge.
std::vector<bool> average_over_orbits(const FusedCircuit& fused, std::span<const Qubit> orbit_of,
                                      std::span<Spin> means);

}  // namespace paulium::engine
