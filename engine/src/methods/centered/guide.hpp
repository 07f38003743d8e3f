// The guide: a cheap estimate of each qubit's Bloch vector after each gate, by the discrete
// truncated Wigner method. The expansion is exact for any estimate. It is fast for a good one that
// is no more polarised than the truth, which rules out a pure mean field.
#pragma once

#include <span>
#include <vector>

#include "methods/centered/frames.hpp"
#include "methods/centered/fusion.hpp"

namespace paulium::engine {

/// Collective. For each gate in turn, the means of its qubits after it. They depend on the run's
/// seed, and not on its threads, ranks or kernels.
std::vector<Spin> guide(Run& run, std::span<const FusedGate> gates, const ProductState& state);

}  // namespace paulium::engine
