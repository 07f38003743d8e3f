#pragma once

#include "passes/router.hpp"

namespace paulium::engine {

using BucketKernel = void (*)(Bucket, Workspace&, Sink&);

/// Brings rows with the same string together, wherever they are written.
struct Shuffle {
  RowShape shape;
  /// About how many there are, over all ranks.
  std::size_t rows = 0;
  /// Changes rows before they are binned.
  std::function<void(Word*, std::size_t)> edit{};
  /// Runs on each bucket.
  BucketKernel kernel;

  /// Collective. Runs `write` as a pass, and returns what the kernel writes.
  Terms operator()(Router& router, const std::function<void()>& write) const;
};

/// An `edit` for rows that hold two sums' coefficients. It moves what was written to the second
/// place while the flag is set, and clears the place that is not used.
std::function<void(Word*, std::size_t)> place_coefficients(std::size_t words, const bool& second);

/// Collective. Adds up the rows that have the same string, wherever they are.
Terms merge_rows(Router& router, Terms terms);

/// Collective. The same by sums that do not depend on their order, so that opposites cancel
/// exactly.
Terms merge_in_no_order(Run& run, Terms terms);

/// Collective. Moves rows between ranks if one holds much more than the mean.
Terms balance(Router& router, Terms terms);

}  // namespace paulium::engine
