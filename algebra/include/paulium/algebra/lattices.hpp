// Edge lists of common lattices. Cells are numbered with the last axis fastest, and qubit
// `cell * sites_in_cell + k` is the k-th of a cell, as `Translation` has it.
#pragma once

#include <cstddef>
#include <vector>

#include "paulium/algebra/circuit.hpp"

namespace paulium::lattices {

/// One flag for all axes, or one for each. A pair of sites has one edge, however short a side is.
using Periodic = PerTarget<bool>;

/// Sites 0 to `sites` - 1 in a line, or a ring.
std::vector<Edge> chain(std::size_t sites, bool periodic = false);

/// Edges come site by site: right, then down.
std::vector<Edge> square(std::size_t rows, std::size_t columns, const Periodic& periodic = false);
std::vector<Edge> cubic(std::size_t a, std::size_t b, std::size_t c,
                        const Periodic& periodic = false);

/// A square lattice in which each site is also joined to the one down and to the left. Each row is
/// drawn half a cell to the right of the one above.
std::vector<Edge> triangular(std::size_t rows, std::size_t columns,
                             const Periodic& periodic = false);
/// Two sites in each cell of that.
std::vector<Edge> honeycomb(std::size_t rows, std::size_t columns,
                            const Periodic& periodic = false);
/// Three.
std::vector<Edge> kagome(std::size_t rows, std::size_t columns, const Periodic& periodic = false);

/// The 144 edges of IBM's 127-qubit Eagle processors, in their numbering, sorted.
std::vector<Edge> heavy_hex();

}  // namespace paulium::lattices
