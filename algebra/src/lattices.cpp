#include "paulium/algebra/lattices.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace paulium::lattices {

std::vector<Edge> chain(std::size_t sites, bool periodic) { return square(1, sites, periodic); }

std::vector<Edge> square(std::size_t rows, std::size_t columns, bool periodic) {
  if (rows == 0 || columns == 0 || rows > kMaxQubits / columns) {
    throw std::invalid_argument("a lattice needs from 1 to " + std::to_string(kMaxQubits) +
                                " sites");
  }
  // Wrapping a side of two sites would list their edge twice.
  const auto has_next = [&](std::size_t at, std::size_t side) {
    return at + 1 < side || (periodic && side > 2);
  };
  std::vector<Edge> edges;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t site = row * columns + column;
      if (has_next(column, columns))
        edges.emplace_back(site, row * columns + (column + 1) % columns);
      if (has_next(row, rows)) edges.emplace_back(site, (row + 1) % rows * columns + column);
    }
  }
  return edges;
}

std::vector<Edge> heavy_hex() {
  // Seven rows of 15 columns, less the top right and bottom left corners. The four qubits that
  // bridge a row to the next are numbered between the two.
  constexpr Qubit kRows = 7;
  constexpr Qubit kColumns = 15;
  constexpr Qubit kBridges = 4;
  const auto site = [](Qubit row, Qubit column) {
    return row * (kColumns + kBridges) + column - (row > 0 ? 1 : 0) - (row == kRows - 1 ? 1 : 0);
  };
  std::vector<Edge> edges;
  for (Qubit row = 0; row < kRows; ++row) {
    const Qubit first = row == kRows - 1 ? 1 : 0;
    const Qubit last = row == 0 ? kColumns - 2 : kColumns - 1;
    for (Qubit column = first; column < last; ++column) {
      edges.emplace_back(site(row, column), site(row, column + 1));
    }
    for (Qubit k = 0; k < kBridges && row + 1 < kRows; ++k) {
      const Qubit column = 4 * k + 2 * (row % 2);
      const Qubit bridge = site(row, last) + 1 + k;
      edges.emplace_back(site(row, column), bridge);
      edges.emplace_back(bridge, site(row + 1, column));
    }
  }
  std::sort(edges.begin(), edges.end());
  return edges;
}

}  // namespace paulium::lattices
