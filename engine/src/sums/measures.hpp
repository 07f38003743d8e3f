// Inner products, summed exactly. With `orbits`, a row stands for all the strings of its orbit.
#pragma once

#include <cmath>

#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// A sum of squares as `squares` times `unit`², where `unit` is a power of two. So neither
/// overflows nor underflows.
struct Norm {
  double squares = 0;
  double unit = 1;
  double value() const { return std::sqrt(squares) * unit; }
};

/// Collective, for this rank's part of the rows.
Norm norm_of(Run& run, const Terms& terms, const Orbits* orbits = nullptr,
             bool with_identity = true);

/// Of the sizes of a sum's coefficients. The identity is left out, because no gate changes it.
struct Sizes {
  double largest = 0;
  /// The geometric mean, to a power of two.
  double typical = 0;
  double norm = 0;
  double sum = 0;
};

/// Collective if the sum is spread.
Sizes sizes_of(Run& run, const PauliSum& op);

/// Collective. See `PauliSum::site_weights`.
std::vector<std::array<double, 4>> site_weights_of(Run& run, const PauliSum& sum);

/// Collective. Tr(a†b) / 2^n. If the run has several ranks, a sum that is not spread is the same on
/// all of them.
Complex overlap_of(Run& run, const PauliSum& a, const PauliSum& b, const Orbits* orbits = nullptr);

}  // namespace paulium::engine
