#include "methods/job.hpp"

namespace paulium::engine {

void run_job(Job& job, Run& run, Truncation& truncation, Word digest) {
  if (run.options().check_only) job.start();
  run.end_if_only_checking();
  Checkpoint checkpoint(run, truncation, digest);
  if (auto saved = checkpoint.resume()) {
    job.restore(*saved);
  } else {
    job.start();
  }
  while (job.prepare_step()) {
    job.step();
    if (checkpoint.due(job.finished())) checkpoint.save(job.snapshot());
  }
  job.report_end();
}

}  // namespace paulium::engine
