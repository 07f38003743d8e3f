// With many ranks, each would keep a block open for every other and send to all of them. So the
// ranks form a square grid, and terms travel in two hops: along a column to the row that owns
// their bin, and then along that row. A row is made of neighbouring ranks, and of whole hosts
// where the counts allow.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "paulium/transport/comm.hpp"

namespace paulium::engine {

/// Evenly spaced ranks that exchange terms with each other, this rank among them.
struct Team {
  int size = 1;
  /// This rank's place.
  int member = 0;
  int first = 0;
  int stride = 1;

  int rank_of(int place) const { return first + place * stride; }
};

struct Grid {
  /// For this many threads on each rank. Throws std::invalid_argument for a bad
  /// PAULIUM_DIRECT_RANKS.
  Grid(const Comm& comm, std::size_t threads);

  /// For the first hop: all ranks, if there is no second.
  Team column;
  Team row;
};

/// Collective over all ranks. Sends `outgoing[k]` to member k, and returns the `count` numbers
/// that each member sent here, one member after another.
std::vector<std::size_t> swap_counts(const Comm& comm, Team team,
                                     std::span<const std::span<const std::size_t>> outgoing,
                                     std::size_t count);

}  // namespace paulium::engine
