// The one way in which a stage is run. A back end for another processor implements this.
#pragma once

#include <memory>
#include <vector>

#include "passes/router.hpp"

namespace paulium::engine {

struct StageTask {
  const Stage& stage;
  /// Of the bins that wait for it, over all ranks.
  const BinSizes& sizes;
  /// The cosets by which to bin its result, and about how many rows that has.
  const Partition& next;
  std::size_t expected_rows = 0;
  /// In a backward sweep: the derivative by each angle so far, on this rank. They are whole numbers
  /// of the last place of the stage's `derivative_grid`, modulo 2^64, so their order does not
  /// matter.
  std::vector<Word>* derivatives = nullptr;
};

/// Where the rows go that a stage makes of rows of this shape.
Route route_of(const StageTask& task, RowShape shape, Router& router);

class StageRunner {
 public:
  virtual ~StageRunner() = default;
  /// Collective. Takes the rows through the stage's steps and its tail, under the run's rule.
  /// `bins` follow the stage's cosets, and are left empty.
  virtual Written run(Bins& bins, const StageTask& task) = 0;
  /// Whether its results have the same bits wherever the stages end.
  virtual bool allows_any_stages() const { return true; }
};

/// The SIMD kernels, on the router's threads and ranks.
std::unique_ptr<StageRunner> cpu_stage_runner(Router& router);

}  // namespace paulium::engine
