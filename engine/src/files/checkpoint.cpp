#include "files/checkpoint.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>

#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

namespace fs = std::filesystem;

namespace {

constexpr const char* kFileName = "state.paulium";

/// The discarded norm is stored squared, or negated where its square is not a double.
double stored_norm(double norm) {
  return norm == 0 || std::isnormal(norm * norm) ? norm * norm : -norm;
}
double restored_norm(double stored) { return stored < 0 ? -stored : std::sqrt(stored); }

}  // namespace

fs::path Checkpoint::folder(const Options& options, Word job) {
  std::array<char, 24> name{};
  std::snprintf(name.data(), name.size(), "job-%016llx", static_cast<unsigned long long>(job));
  return options.checkpoint / name.data();
}

bool Checkpoint::exists(Run& run, Word job) {
  if (run.options().checkpoint.empty()) return false;
  const bool present = run.comm().rank() == 0 && fs::exists(folder(run.options(), job) / kFileName);
  return transport::reduced(run.comm(), present ? 1 : 0, transport::Reduction::max) != 0;
}

Checkpoint::Checkpoint(Run& run, Truncation& truncation, Word job)
    : run_(run), truncation_(truncation), job_(job) {
  if (run_.options().checkpoint.empty()) return;
  const fs::path folder = Checkpoint::folder(run_.options(), job);
  file_ = folder / kFileName;
  if (run_.comm().rank() != 0) return;

  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_file("make the checkpoint folder", folder, error.value());
  if (!lock_.emplace(folder / "lock", O_RDWR | O_CREAT).try_lock()) {
    throw FileError("the checkpoint " + folder.string() + " is locked by another run of this job",
                    EBUSY);
  }
  // What a run that was killed while saving has left.
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(file_.filename().string() + kPartialMark)) {
      fs::remove(entry.path(), error);
    }
  }
}

std::optional<Archive> Checkpoint::resume() {
  if (!exists(run_, job_)) return std::nullopt;
  Archive archive = read_archive(run_, file_, ArchiveKind::checkpoint);
  if (archive.sums.empty()) WordStream::refuse();
  double sum = 0;
  double norm = 0;
  double threshold = 0;
  archive.stream.get(sum, norm, threshold, run_.stats.memory_limited, run_.stats.peak_terms,
                     run_.stats.stages);
  if (run_.comm().rank() == 0) truncation_.dropped.add({sum, restored_norm(norm)});
  truncation_.raise_threshold(threshold);
  run_.stats.over_budget = sum > run_.options().max_error.value_or(INFINITY);
  return archive;
}

bool Checkpoint::due(bool finished) {
  if (!enabled() || finished) return enabled();
  const SaveReason save_reason =
      run_.save_reason
          ? *run_.save_reason
          : static_cast<SaveReason>(transport::reduced(
                run_.comm(), static_cast<int>(run_.own_save_reason()), transport::Reduction::max));
  run_.save_reason.reset();
  stopping_ = save_reason == SaveReason::stop;
  return save_reason != SaveReason::none;
}

void Checkpoint::save(const Snapshot& snapshot) {
  const Dropped dropped = dropped_on_all_ranks(run_, truncation_);
  const Stats stats = run_.final_stats();
  WordStream all;
  all.put(dropped.sum(), stored_norm(dropped.norm()), truncation_.threshold(), stats.memory_limited,
          stats.peak_terms, stats.stages);
  for (const Word word : snapshot.stream.words()) all.put(word);
  write_archive(run_, file_, ArchiveKind::checkpoint, snapshot.sums, all);
  run_.saved_at = run_.seconds();
  if (stopping_) {
    throw Checkpointed("stopped after saving to " + file_.parent_path().string() +
                       "; make the same call again to go on");
  }
}

}  // namespace paulium::engine
