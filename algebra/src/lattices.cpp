#include "paulium/algebra/lattices.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <string>

namespace paulium::lattices {
namespace {

/// From a site of each cell, to one of the cell that lies `shift` away.
struct Bond {
  std::array<int, 3> shift;
  Qubit from = 0;
  Qubit to = 0;
};

std::vector<Edge> tiled(const std::vector<std::size_t>& shape, const Periodic& periodic,
                        std::size_t cell, const std::vector<Bond>& bonds) {
  periodic.check_count("periodic", shape.size(), "direction");
  std::size_t cells = 1;
  for (const std::size_t length : shape) {
    if (length == 0 || cells > kMaxQubits / cell / length) {
      throw std::invalid_argument("a lattice needs from 1 to " + std::to_string(kMaxQubits) +
                                  " sites");
    }
    cells *= length;
  }
  // Only a side of one or two cells can give a pair twice.
  const bool may_repeat = std::ranges::min(shape) < 3;
  std::set<Edge> known;
  std::vector<Edge> edges;
  for (std::size_t here = 0; here < cells; ++here) {
    for (const auto& [shift, from, to] : bonds) {
      std::size_t there = 0;
      bool exists = true;
      for (std::size_t axis = 0, stride = cells; axis < shape.size(); ++axis) {
        stride /= shape[axis];
        const std::size_t at = here / stride % shape[axis] + shift[axis];
        exists &= at < shape[axis] || periodic[axis];
        there += (at + shape[axis]) % shape[axis] * stride;
      }
      const Edge edge(here * cell + from, there * cell + to);
      if (!exists || edge.first == edge.second) continue;
      if (may_repeat && !known.insert(std::minmax(edge.first, edge.second)).second) continue;
      edges.push_back(edge);
    }
  }
  return edges;
}

}  // namespace

std::vector<Edge> chain(std::size_t sites, bool periodic) {
  return tiled({sites}, periodic, 1, {{{1}}});
}

std::vector<Edge> square(std::size_t rows, std::size_t columns, const Periodic& periodic) {
  return tiled({rows, columns}, periodic, 1, {{{0, 1}}, {{1, 0}}});
}

std::vector<Edge> cubic(std::size_t a, std::size_t b, std::size_t c, const Periodic& periodic) {
  return tiled({a, b, c}, periodic, 1, {{{0, 0, 1}}, {{0, 1, 0}}, {{1, 0, 0}}});
}

std::vector<Edge> triangular(std::size_t rows, std::size_t columns, const Periodic& periodic) {
  return tiled({rows, columns}, periodic, 1, {{{0, 1}}, {{1, 0}}, {{1, -1}}});
}

std::vector<Edge> honeycomb(std::size_t rows, std::size_t columns, const Periodic& periodic) {
  return tiled({rows, columns}, periodic, 2, {{{0, 0}, 0, 1}, {{0, 1}, 1, 0}, {{1, 0}, 1, 0}});
}

std::vector<Edge> kagome(std::size_t rows, std::size_t columns, const Periodic& periodic) {
  return tiled({rows, columns}, periodic, 3,
               {{{0, 0}, 0, 1},
                {{0, 0}, 0, 2},
                {{0, 0}, 1, 2},
                {{0, 1}, 1, 0},
                {{1, 0}, 2, 0},
                {{1, -1}, 2, 1}});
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
