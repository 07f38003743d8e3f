// Edge lists of common lattices.
#pragma once

#include <cstddef>
#include <vector>

#include "paulium/algebra/circuit.hpp"

namespace paulium::lattices {

/// Sites 0 to `sites` - 1 in a line, or a ring. A ring of two sites has one edge.
std::vector<Edge> chain(std::size_t sites, bool periodic = false);

/// Sites are numbered row by row. Edges come site by site: right, then down.
std::vector<Edge> square(std::size_t rows, std::size_t columns, bool periodic = false);

/// The 144 edges of IBM's 127-qubit Eagle processors, in their numbering, sorted.
std::vector<Edge> heavy_hex();

}  // namespace paulium::lattices
