#pragma once

#include <memory>

#include "passes/stage_runner.hpp"
#include "paulium/engine/state.hpp"
#include "runtime/census.hpp"

namespace paulium::engine {

/// A GPU's part in one propagation. It holds the terms from stage to stage where it may. As a
/// `StageRunner`, it takes terms that the host holds through a stage, in batches.
class DeviceStore : public StageRunner {
 public:
  /// Whether `run` can take a stage, and this many terms over all ranks make it pay.
  virtual bool may_run(const Stage& stage, Numbers numbers, std::size_t terms) const = 0;
  /// The same for `run_held`.
  virtual bool may_hold(const Stage& stage, Numbers numbers, std::size_t terms) const = 0;

  virtual bool holds_terms() const = 0;
  /// Empties the bins. If their rows do not fit, it returns false and changes nothing.
  virtual bool hold(Bins& bins) = 0;

  // These are for terms that it holds.

  /// Runs a stage and its tail. If that does not fit, it returns false and changes nothing.
  virtual bool run_held(const StageTask& task) = 0;
  /// Since the last stage, for rows of this many words. All count as one bin.
  virtual Census census(std::size_t words) const = 0;
  virtual double expectation(const Layout& layout, const ProductState& state) = 0;
  /// Writes the rows along a route that has no `from`.
  virtual Written copy(Route route) = 0;
  virtual void forget_terms() = 0;
};

/// Null for the CPU. Throws BadArgument, and says what is missing, if there is no such device.
std::unique_ptr<DeviceStore> open_device(Router& router, Truncation& truncation);

}  // namespace paulium::engine
