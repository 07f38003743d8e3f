// Each qubit's basis from gate to gate: which axes its letters have, and what each weighs.
#pragma once

#include "paulium/engine/state.hpp"
#include "schedule/centered_map.hpp"

namespace paulium::engine {

/// Before a qubit's first gate.
SiteBasis state_basis(const Bloch& state);

/// For the qubit at `place` in a map that has its bases before the gate, and `mean` after it.
SiteBasis basis_after(const CenteredMap& map, unsigned place, Spin mean);

/// See `CenteredMap::strength`.
double strength_of(const Transfer& gate);

}  // namespace paulium::engine
