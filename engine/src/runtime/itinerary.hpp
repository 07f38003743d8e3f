#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/bin_sizes.hpp"

namespace paulium::engine {

/// For each rank, its bins, largest first. Each bin goes to the rank that has least so far.
std::vector<std::vector<std::size_t>> assign_bins(const BinSizes& sizes, int ranks);

/// Who owns each bin and in which chunk it travels. Every rank works out the same one.
struct Itinerary {
  /// Collective.
  Itinerary(Run& run, const BinSizes& sizes, int ranks, std::size_t row_bytes);

  std::span<const std::size_t> bins_in(int rank, std::size_t chunk) const {
    const auto& first = first_of_chunk[rank];
    return std::span(owned[rank]).subspan(first[chunk], first[chunk + 1] - first[chunk]);
  }

  /// Those that travel next after a chunk's.
  std::span<const std::size_t> bins_after(int rank, std::size_t chunk) const {
    const auto rest = std::span(owned[rank]).subspan(first_of_chunk[rank][chunk + 1]);
    return rest.first(std::min(rest.size(), bins_in(rank, chunk).size()));
  }

  std::vector<std::vector<std::size_t>> owned;
  /// Chunk c of a rank holds its bins from first_of_chunk[c] up to first_of_chunk[c + 1].
  std::vector<std::vector<std::size_t>> first_of_chunk;
  std::size_t chunks = 0;
  std::size_t chunks_per_round = 0;
  double imbalance = 1;
  bool is_weighty = false;
};

}  // namespace paulium::engine
