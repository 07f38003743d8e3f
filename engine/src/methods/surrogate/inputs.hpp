#pragma once

#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

#include "loop/stage_loop.hpp"
#include "methods/surrogate/pruner.hpp"

namespace paulium::engine {

/// The strings of several operators that one recording carries, the same on all ranks. Each has a
/// node, from 1 up.
class Inputs {
 public:
  using Points = std::array<double, kRecordedPoints>;

  /// Adds these multiples of an operator at the points. Returns the terms that it leaves out,
  /// because they cannot add `tolerance` to the value.
  Dropped add(const PauliSum& op, const Points& multiples, const Reach& reach, double tolerance);

  std::size_t size() const { return strings_.size(); }
  double largest() const;
  /// Collective.
  void start(StageLoop& loop) const;
  /// Of each operator, once the pruner has reached the start.
  std::vector<double> values(const Pruner& pruner) const;

 private:
  struct Hash {
    std::size_t operator()(const PauliString& string) const { return string.hash(); }
  };
  struct Input {
    const PauliString* string;
    Points values{};
  };

  std::unordered_map<PauliString, Node, Hash, std::equal_to<>,
                     CountedAllocator<std::pair<const PauliString, Node>>>
      nodes_;
  CountedVector<Input> strings_;
  std::vector<CountedVector<std::pair<Node, double>>> operators_;
};

}  // namespace paulium::engine
