#pragma once

#include <optional>
#include <vector>

#include "files/checkpoint.hpp"
#include "methods/estimate/search.hpp"

namespace paulium::engine {

/// The checkpoint of an estimate: its moves so far, from which a search is made again. Without that
/// option it keeps nothing. All its methods are collective.
class Journal {
 public:
  struct Entry {
    Move move;
    /// Nothing for a move that closed its ladder.
    std::optional<Answer> answer{};
    bool lacked_memory = false;
  };

  /// It reads what has been saved.
  Journal(Run& run, Word digest);

  const std::vector<Entry>& entries() const { return entries_; }
  /// A long run, which had begun. It has a checkpoint of its own in `folder_of_run`.
  const std::optional<Move>& pending() const { return pending_; }
  std::filesystem::path folder_of_run() const { return checkpoint_.folder() / "run"; }
  /// Over this call and those before it, on the slowest rank.
  double seconds() const;

  void begin_long_run(const Move& move);
  /// It saves if that is due, and then throws Checkpointed if the call should stop.
  void add(const Entry& entry, bool is_last);
  /// The time so far counts as at least this.
  void save(double least_seconds = 0);

 private:
  Run& run_;
  Truncation no_truncation_;
  Checkpoint checkpoint_;
  std::vector<Entry> entries_;
  std::optional<Move> pending_;
  double earlier_seconds_ = 0;
};

}  // namespace paulium::engine
