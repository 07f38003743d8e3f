#pragma once

#include "passes/filter.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// The cuts that look at a whole sum, between two stages or after a product. `Rows` is `Terms`, or
/// `Written`, whose rows stay in their bins. All its methods are collective.
class Cuts {
 public:
  /// With `orbits`, a dropped row counts for all the strings of its orbit.
  Cuts(Run& run, Truncation& truncation, const Orbits* orbits = nullptr)
      : run_(run), truncation_(truncation), orbits_(orbits) {}

  /// `test` is a `Rule`, or like one. `rows` are as `filter` takes them.
  template <class Test, class... Rows>
  void apply(const Test& test, RowShape shape, Rows&... rows) {
    unsettled_.add(filter(run_, rows..., [&](Word* row, Dropped& dropped) {
      if (orbits_ == nullptr) return truncation_.apply(test, row, shape, dropped);
      Dropped one;
      const bool lives = test.apply(row, shape, one);
      if (one.sum() > 0) dropped.add(one.sum(), orbits_->orbit_size(row, shape.words));
      return lives;
    }));
  }

  /// The `rule` option. Here and below, the coefficients count as divided by `unit`.
  Terms apply_user_rule(Terms terms, const Layout& layout, std::size_t qubits, double unit = 1);

  /// `max_terms` and `max_error`, for `count` rows on all ranks. It then adds
  /// all that has been cut to the run's error figures. Returns whether any row may have gone.
  template <class Rows>
  bool apply_limits(Rows& rows, const Layout& layout, std::size_t count, double unit = 1);

  /// Adds what has been cut to the run's error figures.
  void settle(double unit = 1);

 private:
  Run& run_;
  Truncation& truncation_;
  const Orbits* orbits_;
  /// A product's unit is known only at its end.
  Dropped unsettled_;
};

}  // namespace paulium::engine
