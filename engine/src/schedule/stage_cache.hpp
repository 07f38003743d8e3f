#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>

#include "schedule/stage.hpp"

namespace paulium::engine {

/// A stage, and where it stands in the program.
struct PlannedStage {
  /// Roughly.
  std::size_t bytes() const;

  Plan plan;
  std::shared_ptr<const Stage> stage;
};

/// Plans and builds stages, but only once where the same operations meet the same support again, as
/// in a step that repeats. What it gives never depends on what it remembers.
class StageCache {
 public:
  /// It keeps stages of about this many bytes in all.
  explicit StageCache(std::size_t bytes) : most_bytes_(bytes) {}

  PlannedStage get(const std::shared_ptr<const Program>& program, std::size_t begin,
                   const Support& support, const Layout& layout, PlanLimits limits,
                   StageSettings settings);

 private:
  struct Entry {
    Support support;
    Layout layout;
    PlanLimits limits;
    PlannedStage planned;
  };

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::shared_ptr<const Program> program_;
  /// By a hash of the request. A stage is kept when it is asked for the second time, so a circuit
  /// that does not repeat leaves only nulls.
  std::unordered_map<Word, std::unique_ptr<Entry>> entries_;
};

}  // namespace paulium::engine
