#pragma once

#include <filesystem>
#include <optional>

#include "files/archive.hpp"
#include "files/file.hpp"
#include "runtime/crew.hpp"

namespace paulium::engine {

/// One job's folder under the `checkpoint` option, locked while this lives. Without that option it
/// does nothing. All its methods are collective.
class Checkpoint {
 public:
  /// `job` is a digest of all that decides the result.
  Checkpoint(Crew& crew, Word job);

  /// If there is a checkpoint: restores the run's accounts, calls `restore` with this many sums
  /// (or at least one, for 0), and returns true.
  bool resume(std::size_t sums, const std::function<void(Archive&)>& restore);

  /// Whether to save now. If any rank's clock or caller says so, all agree. A finished job saves
  /// too, so that a script of several jobs does not repeat it.
  bool due(bool finished);
  /// Then throws Checkpointed if `due` found that the run should stop.
  void save(const std::vector<SumView>& sums, const Notes& notes);

 private:
  bool enabled() const { return !file_.empty(); }

  Crew& crew_;
  Run& run_;
  std::filesystem::path file_;
  std::optional<File> lock_;
  double saved_at_ = 0;
  bool stopping_ = false;
};

}  // namespace paulium::engine
