#pragma once

#include <array>
#include <cstddef>
#include <map>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium {

/// A rotation by `count` times π/2, read as the map P -> U†PU. Every Clifford is a run of these.
struct QuarterTurns {
  PauliString generator;
  int count = 0;
};

/// A Clifford map on Pauli strings. It stores the images of X and Z only on the qubits that it
/// changes, so its size does not depend on the width of the circuit.
class Tableau {
 public:
  /// The images of X and of Z.
  using Images = std::array<PauliProduct, 2>;

  /// The identity.
  Tableau() = default;
  /// From what `changed()` gave.
  explicit Tableau(std::map<Qubit, Images> images);

  /// Becomes the map that applies `turns` first and then what it was.
  void precompose(const QuarterTurns& turns);

  /// The image has phase 0 or 2.
  PauliProduct operator()(const PauliString& string) const;

  bool is_identity() const { return images_.empty(); }
  const std::map<Qubit, Images>& changed() const { return images_; }
  /// The number of words in all stored images.
  std::size_t size() const { return size_; }

 private:
  std::map<Qubit, Images> images_;
  std::size_t size_ = 0;
};

}  // namespace paulium
