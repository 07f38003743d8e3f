// The one loop that resumes, runs and saves.
#pragma once

#include "files/checkpoint.hpp"

namespace paulium::engine {

/// Work that can be saved after any step. All its methods are collective.
class Job {
 public:
  virtual ~Job() = default;

  /// It rises when a fault is mended that the job's checkpoints could carry. Those of an earlier
  /// revision are left alone, and `Stats::checkpoint_outdated` tells of them.
  virtual unsigned revision() const { return 1; }
  virtual void start() = 0;
  /// In place of `start`, from what `snapshot` gave.
  virtual void restore(Archive& saved) = 0;
  /// Does what lies between two steps, and returns whether there is another.
  virtual bool prepare_step() { return !finished(); }
  virtual void step() = 0;
  virtual bool finished() const = 0;
  /// The last call of the `progress` option, made while the checkpoint is still locked.
  virtual void report_end() {}
  virtual Snapshot snapshot() const = 0;
};

/// Collective. `digest` names the job's checkpoint. Throws Checkpointed if the run must stop.
void run_job(Job& job, Run& run, Truncation& truncation, Word digest);

}  // namespace paulium::engine
