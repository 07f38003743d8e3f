#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "kernels/recording/tape.hpp"
#include "methods/surrogate/angles.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

struct SurrogateData {
  std::vector<std::string> parameters;
  Region region;
  std::vector<LinearAngle> angles;
  Tape tape;
  Outcome outcome;

  /// The memory of a replay of one point, kept because fresh pages would cost as much as the
  /// replay.
  mutable Buffer<double> spare;
  mutable std::mutex spare_lock;

  void check_points(std::span<const double> points, std::size_t count) const;
  /// Its sines, shrinks and slopes are zeros.
  Replay room_for_replay(Buffer<double>& memory, std::size_t lanes, bool with_slopes) const;
  /// Of all that decides a value. The first call takes a pass over the tape.
  Word digest(Run& run) const;

 private:
  mutable Word digest_ = 0;
  mutable std::once_flag digested_;
};

}  // namespace paulium::engine
