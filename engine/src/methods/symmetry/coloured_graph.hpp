#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "paulium/algebra/symmetry.hpp"

namespace paulium::engine {

/// A graph whose first vertices are qubits. Its automorphisms keep the colour of each vertex.
class ColouredGraph {
 public:
  using Vertex = int;
  using Colour = std::uint32_t;

  explicit ColouredGraph(std::size_t qubits);

  std::size_t qubits() const { return qubits_; }
  Colour new_colour() { return colours_used_++; }
  Vertex add_vertex(Colour colour);
  /// A vertex that is joined to each of the string's letters. No two may be interchangeable.
  Vertex add_string(Colour colour, const PauliString& string);
  void join(Vertex a, Vertex b) { edges_.emplace_back(a, b); }
  /// Leaves the qubits where they are that no string so far has a letter on.
  void pin_idle_qubits();

  /// On the qubits. Past a count of work, it gives the subgroup found so far.
  Symmetry automorphisms() const;

 private:
  std::size_t qubits_;
  std::vector<Colour> colours_;
  /// Qubits have the first, and their letters the next three.
  Colour colours_used_ = 4;
  /// By qubit and letter, or 0 if it has none yet.
  std::vector<Vertex> letters_;
  std::vector<std::pair<Vertex, Vertex>> edges_;
};

}  // namespace paulium::engine
