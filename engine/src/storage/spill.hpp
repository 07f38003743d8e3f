#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>

#include "storage/block_pool.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// Keeps a run within `max_memory` by moving rows to disk. Memory is counted for the whole process,
/// from the making of this.
///
/// Whoever fills blocks offers them as it goes. Up to half of the budget they stay. Past that, a
/// list goes to disk whenever it fills an extent, so the rest of the budget must hold an extent for
/// each bin and thread, and the bins in work.
class Spill {
 public:
  /// Throws FileError.
  Spill(const std::filesystem::path& folder, std::size_t budget, std::size_t threads);

  /// See `MemoryBudget::take_over`.
  void take_over(std::size_t bytes);
  /// Between passes: asks the system what else the process has grown by, such as the program.
  void take_stock();
  /// May move blocks of the list to disk. The rows keep their order. The thread fills this many
  /// `lists` side by side.
  void offer(Blocks& blocks, RowShape shape, std::size_t lists = 1);
  /// Whether a thread should not hold this many bytes of rows while it works on them.
  bool is_burden(std::size_t bytes) const { return 8 * threads_ * bytes > limit_; }
  /// Before a coset of this size takes another step. Throws OutOfMemory if it alone fills the
  /// budget.
  void make_room(std::size_t bytes) const;

  /// The most bins that a pass should write, for a budget that this many threads share.
  static std::size_t most_bins(std::size_t budget, std::size_t threads);
  std::size_t bytes_written() const { return bytes_written_; }

 private:
  std::size_t counted() const;
  std::size_t used() const { return counted() + uncounted_; }

  std::shared_ptr<SpillFile> file_;
  std::size_t threads_;
  std::size_t limit_;
  std::size_t extent_bytes_;
  std::size_t baseline_;
  std::size_t resident_baseline_;
  std::size_t margin_;
  std::size_t uncounted_ = 0;
  std::optional<SmallPages> small_pages_;
  std::atomic<std::size_t> bytes_written_ = 0;
};

}  // namespace paulium::engine
