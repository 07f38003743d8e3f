#include "methods/job.hpp"

namespace paulium::engine {

void run_job(Job& job, Run& run, Truncation& truncation, Word digest) {
  if (run.options().check_only) job.start();
  run.end_if_only_checking();
  const auto name = [&](unsigned revision) {
    return revision == 1 ? digest : mix(digest, revision);
  };
  Checkpoint checkpoint(run, truncation, name(job.revision()));
  if (auto saved = checkpoint.resume()) {
    job.restore(*saved);
  } else {
    for (unsigned earlier = 1; earlier < job.revision(); ++earlier)
      run.stats.checkpoint_outdated |= Checkpoint::exists(run, name(earlier));
    job.start();
  }
  while (job.prepare_step()) {
    job.step();
    if (checkpoint.due(job.finished())) checkpoint.save(job.snapshot());
  }
  job.report_end();
}

}  // namespace paulium::engine
