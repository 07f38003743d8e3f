#pragma once

#include <memory>
#include <vector>

#include "loop/stage_loop.hpp"

namespace paulium::engine {

/// The operator before a stage, and what it takes to go on from there.
struct Waypoint {
  /// How many stages come before it.
  std::size_t index = 0;
  StageLoop::Place place{};
  /// The error bound so far, on all ranks. Only `max_error` needs it.
  double spent = 0;
  RawSum sum{};
  /// Null if it comes from a checkpoint.
  std::shared_ptr<const FittedStage> stage{};
  /// On the fullest rank.
  std::size_t bytes = 0;
};

/// The waypoints that fit in their share of memory, in the order of their stages. Those in between
/// can be computed again. Every rank keeps the same ones.
class Waypoints {
 public:
  /// Collective. The run's program must have been set aside from its budget.
  explicit Waypoints(Run& run);

  /// Collective. Forgets others until there is room for the stage with this index, and returns
  /// whether to keep it. `taken` bytes of the room are in other use.
  bool make_room(std::size_t index, std::size_t bytes, std::size_t taken);
  void push(Waypoint waypoint);
  Waypoint pop();

  const std::vector<Waypoint>& all() const { return all_; }

 private:
  void count(std::size_t bytes);

  Run& run_;
  /// Without `max_memory`, it is found once they are large: asking the system is slow.
  std::optional<std::size_t> room_;
  std::vector<Waypoint> all_;
  std::size_t bytes_ = 0;
};

}  // namespace paulium::engine
