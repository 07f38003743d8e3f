#pragma once

#include <vector>

#include "runtime/bin_sizes.hpp"

namespace paulium::engine {

/// All that the ranks must tell each other between two stages.
struct Census {
  BinSizes sizes;
  /// The OR of the strings.
  std::vector<Word> support;
  /// Whether any rank must cut terms for memory.
  bool short_of_memory = false;
};

/// Collective: one reduction. It also settles the run's `save_reason` to save.
Census take_census(Run& run, const Bins& bins, const std::vector<Word>& support,
                   bool short_of_memory);

}  // namespace paulium::engine
