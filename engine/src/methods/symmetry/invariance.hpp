// Whether sums and states are invariant, and how they enter the search for a group. All sums here
// are whole on each rank.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "methods/symmetry/coloured_graph.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium::engine {

/// Throws BadArgument unless the symmetry is on that many qubits.
void check_width(const Symmetry& symmetry, Width width, std::string_view name);

/// These throw BadArgument, which names the argument and what breaks the symmetry in it. Only `op`
/// takes the phases of a momentum.
void check_invariant(const Symmetry& symmetry, const PauliSum& sum, std::string_view name);
void check_invariant(const Symmetry& symmetry, const State& state);
/// Each element must take each of the sums to another of them.
void check_invariant_set(const Symmetry& symmetry, std::span<const PauliSum> sums,
                         std::string_view name);

void draw(const PauliSum& sum, ColouredGraph& graph);
void draw_set(std::span<const PauliSum> sums, ColouredGraph& graph);

/// The graph's automorphisms that also leave the states as they are. A matrix product state leaves
/// none.
Symmetry automorphisms_keeping(ColouredGraph graph, std::span<const State> states);

}  // namespace paulium::engine
