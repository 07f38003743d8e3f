// The two-phase exchange: brings the rows of each bin together on one rank.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "runtime/run.hpp"
#include "runtime/teams.hpp"
#include "storage/bins.hpp"

namespace paulium::engine {

/// How many rows each bin has, over all ranks.
struct BinSizes {
  std::vector<std::size_t> rows;
  std::size_t total = 0;
};

/// Collective.
BinSizes measure_bins(const Run& run, const Bins& bins);

/// Collective. Over the ranks of a team only.
BinSizes measure_bins(const Run& run, Team team, const Bins& bins);

/// How many bins give tasks that fit in cache, for about this many rows. It depends on nothing
/// else, and is a power of two up to 256.
std::size_t basic_bin_count(std::size_t rows);

/// A multiple of the basic count that also gives each of `owners` many bins, and keeps the open
/// blocks of all the `writers` small beside the sum. It passes `most` only for the first two.
std::size_t bin_count(std::size_t rows, RowShape shape, std::size_t owners, std::size_t writers,
                      std::size_t most = SIZE_MAX);

/// For each rank, its bins, largest first. Each bin goes to the rank that has least so far.
std::vector<std::vector<std::size_t>> assign_bins(const BinSizes& sizes, int ranks);

/// A bin's rows from all ranks. The local ones may be on disk, and may be freed once they are read.
struct ArrivedBin {
  Blocks blocks;
  std::vector<RowSpan> received{};

  std::size_t rows() const { return count_rows(blocks) + count_rows(received); }
};

/// Collective. Gives each bin to one member of the team, and runs `task(worker, bin)` for this
/// rank's, on the early ones while the later ones are in flight. The bins are left empty. The
/// sizes may be estimates.
void exchange(Run& run, Team team, Bins& bins, const BinSizes& sizes,
              const std::function<void(std::size_t, ArrivedBin&)>& task);

}  // namespace paulium::engine
