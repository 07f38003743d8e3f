// The backward sweep gets the operator back by undoing gates. Noise spoils that: damping has no
// useful inverse, and undoing Pauli noise magnifies what was dropped. So a noisy program is cut
// into segments, and the operator is kept from the start of each.
#pragma once

#include <memory>
#include <vector>

#include "paulium/engine/options.hpp"
#include "paulium/engine/state.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

struct Segment {
  /// It starts with `head` operations that cannot be undone.
  std::shared_ptr<const Program> forward;
  std::size_t head = 0;
  /// Undoes the rest.
  std::shared_ptr<const Program> backward() const;
};

/// The first segment has no head. A unitary program is one segment.
std::vector<Segment> split_into_segments(Operations program);

/// Drops the rotations at the end of the program that leave the state as it is. Their derivatives
/// are zero, and they would run where the operator is largest.
void drop_idle_end(Operations& program, const State& state);

/// Chooses the direction of the tangent. `scale` is a typical coefficient of the operator.
void set_directions(Operations& program, const Options& options, double scale);

}  // namespace paulium::engine
