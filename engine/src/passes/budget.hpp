// `max_error`.
#pragma once

#include <optional>
#include <span>

#include "passes/largest.hpp"
#include "rules/truncation.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// Sets `stats.over_budget`.
void check_budget(Run& run, double error_bound);

/// Collective. What the run may drop now: its share of `max_error`, less what it has spent.
double error_allowance(Run& run, const Truncation& truncation);

/// Tells the smallest rows of all ranks, as many as add up to no more than an allowance, from the
/// rest. Ties break by canonical order.
class WithinBudget {
 public:
  /// Collective. With `orbits`, a row counts for all the strings of its orbit.
  WithinBudget(Run& run, const Layout& layout, RowShape shape, std::span<const RowSpan> rows,
               double allowance, const Orbits* orbits = nullptr);

  /// The same on all ranks.
  bool drops_any() const { return drops_any_; }
  /// Like `Rule::apply`.
  bool apply(Word* row, RowShape shape, Dropped& dropped) const {
    return largest_ ? largest_->apply(row, shape, dropped) : rule_.apply(row, shape, dropped);
  }

 private:
  bool drops_any_ = false;
  Rule rule_;
  /// Where only some of the rows of one size can go.
  std::optional<Largest> largest_;
};

}  // namespace paulium::engine
