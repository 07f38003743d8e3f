#pragma once

#include <filesystem>
#include <optional>

#include "files/archive.hpp"
#include "rules/truncation.hpp"
#include "storage/file.hpp"

namespace paulium::engine {

/// What a job needs to go on from where it is.
struct Snapshot {
  std::vector<SumView> sums{};
  WordStream stream{};
};

/// One job's folder under the `checkpoint` option, locked while this lives. Without that option it
/// does nothing. All its methods are collective.
class Checkpoint {
 public:
  /// Whether the job with this digest has saved.
  static bool exists(Run& run, Word job);

  /// `job` is a digest of all that decides the result.
  Checkpoint(Run& run, Truncation& truncation, Word job);

  /// If there is a checkpoint: restores the run's accounts, and returns the rest of it.
  std::optional<Archive> resume();

  /// Whether to save now. If any rank's clock or caller says so, all agree. A finished job saves
  /// too, so that a script of several jobs does not repeat it.
  bool due(bool finished);
  /// Then throws Checkpointed if `due` found that the run should stop.
  void save(const Snapshot& snapshot);

  bool enabled() const { return !file_.empty(); }
  std::filesystem::path folder() const { return file_.parent_path(); }

 private:
  static std::filesystem::path folder(const Options& options, Word job);

  Run& run_;
  Truncation& truncation_;
  Word job_;
  std::filesystem::path file_;
  std::optional<File> lock_;
  bool stopping_ = false;
};

}  // namespace paulium::engine
