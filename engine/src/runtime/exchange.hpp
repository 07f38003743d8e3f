// The two-phase exchange: brings the rows of each bin together on one rank.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "runtime/bin_sizes.hpp"

namespace paulium::engine {

/// A bin's rows from all ranks. The local ones may be on disk, and may be freed once they are read.
struct ArrivedBin {
  Blocks blocks;
  std::vector<RowSpan> received{};
  /// Says that `received` has been read, so that later rounds may have its buffer. The end of the
  /// task does that too.
  std::function<void()> release = [] {};

  std::size_t rows() const { return count_rows(blocks) + count_rows(received); }
  /// Moves the received rows into blocks, and releases them.
  void copy_received(RowShape shape);
};

/// Collective. Gives each bin to one member of the team, and runs `task(worker, bin)` for this
/// rank's, on the early ones while the later ones are in flight. The bins are left empty. The
/// sizes may be estimates.
void exchange(Run& run, Team team, Bins& bins, const BinSizes& sizes,
              const std::function<void(std::size_t, ArrivedBin&)>& task);

}  // namespace paulium::engine
