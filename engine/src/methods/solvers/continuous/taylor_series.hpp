// One step: the exponential of the generator within a subspace, times the operator.
#pragma once

#include <functional>

#include "methods/solvers/continuous/subspace.hpp"

namespace paulium::engine {

struct TaylorStep {
  double length;
  /// The operator's norm, and the norm of a term at which the series may end.
  double size;
  double tolerance;
  /// How many strings each stands for, at most.
  double copies;
};

/// Its numbers are the same on any threads and ranks.
struct TaylorSum {
  /// 0 if the step is too long for the series.
  int order = 0;
  std::vector<Column> total{};
  /// The norm of the first-order term, over the operator's.
  double change = 0;
  /// On all ranks: what went to strings outside, and the remainder if it is over the tolerance. Its
  /// sum bounds the step's error.
  Dropped lost{};
  /// The mean number of links of a string.
  double links = 0;
};

/// Collective. It takes the subspace's coefficients, and shows each term after the first to
/// `visit`.
TaylorSum sum_series(Run& run, const Links& links, Subspace& space, const TaylorStep& step,
                     const std::function<void(std::span<const Column>)>& visit);

}  // namespace paulium::engine
