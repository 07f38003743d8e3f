// How many bins a pass writes, and how full they are.
#pragma once

#include <cstddef>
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

/// Collective. A multiple of the basic count that gives each of the `owners` many bins. As far as
/// the open blocks of the ranks that are `writers` allow, bins also fit in cache, and each thread
/// gets several.
std::size_t bin_count(Run& run, std::size_t rows, RowShape shape, std::size_t owners,
                      std::size_t writers);

}  // namespace paulium::engine
