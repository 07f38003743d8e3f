// Linear maps on sums that have few terms themselves: products with a small factor, commutators
// with a Hamiltonian, Lindbladians. Every rank holds the whole map and acts on its own rows.
#pragma once

#include <span>
#include <vector>

#include "kernels/products/product_tables.hpp"
#include "passes/router.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// Takes a string P to `coefficient` times P·`factor`, if P anticommutes with `trigger`. If it is
/// `inverted`, it does so if P commutes with it.
struct Action {
  PauliString factor;
  Complex coefficient;
  PauliString trigger{};
  bool inverted = true;
};

struct Superoperator {
  /// The identity map.
  static const Superoperator& identity();
  /// P to `scale` P·op, over the pairs that `pairing` keeps.
  static Superoperator times(const PauliSum& op, Pairing pairing, Complex scale);
  /// O to i[h, O] + sum(L†OL - {L†L, O} / 2), or the adjoint of that map.
  static Superoperator lindbladian(const PauliSum& h, std::span<const PauliSum> jumps,
                                   Picture picture);

  std::vector<Action> actions;
  /// Whether it takes real coefficients to real ones.
  bool real = true;
};

/// `scale` times a map's image of a sum.
struct Image {
  const Superoperator& map;
  PauliSum of;
  Complex scale = 1;
};

/// Collective. The sum of the images, with the same bits however the terms are spread. With
/// `orbits`, all sums are stored by orbit, and the maps must be invariant.
///
/// The products are made, exchanged and merged one class of results at a time, so that they never
/// take much more memory than the inputs. `after_class` may cut the rows so far.
RawSum add_images(Router& router, std::span<const Image> images, Orbits* orbits = nullptr,
                  const std::function<void(Terms&)>& after_class = {});

}  // namespace paulium::engine
