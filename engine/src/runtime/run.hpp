#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <thread>
#include <type_traits>

#include "paulium/engine/options.hpp"
#include "runtime/memory_budget.hpp"
#include "runtime/shared_call.hpp"
#include "runtime/standard_arithmetic.hpp"
#include "runtime/threads.hpp"
#include "storage/memory.hpp"
#include "storage/spill.hpp"

namespace paulium::engine {

struct Kernels;

/// Why a checkpoint is due.
enum class SaveReason : std::uint8_t { none, save, stop };

/// What one call of the library runs on: its ranks, threads and kernels, and its accounts.
class Run {
 public:
  /// Throws std::invalid_argument for an option whose value is bad.
  Run(Options options, Comm comm);
  explicit Run(Comm comm = {}) : Run({}, std::move(comm)) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  const Options& options() const { return options_; }
  const Comm& comm() const { return options_.comm; }
  const Kernels& kernels() const { return kernels_; }
  std::size_t threads() const { return stats.threads; }
  /// Collective. Of any rank.
  std::size_t most_threads();
  double seconds() const;
  /// Null without that option.
  Spill* spill() { return spill_ ? &*spill_ : nullptr; }
  /// For the lists that a pass fills outside a `BinWriter`. Any block may go to disk.
  void offer_to_spill(Terms& terms) {
    if (spill_) spill_->offer(terms.blocks, terms.shape);
  }

  /// Calls `task(worker, k)` for k below `count`, started in rising order. `worker` is below
  /// `threads()`. The first exception stops the others and is rethrown.
  void parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task);

  /// The same for small things, of which a task takes several.
  template <class Visit>
  void for_each(std::size_t count, std::size_t per_task, Visit visit) {
    parallel((count + per_task - 1) / per_task, [&](std::size_t worker, std::size_t task) {
      const std::size_t end = std::min(count, (task + 1) * per_task);
      for (std::size_t k = task * per_task; k < end; ++k) visit(worker, k);
    });
  }

  /// For freeing things side by side. It does not poll, and `task` must not throw.
  void clean_up(std::size_t count, const std::function<void(std::size_t)>& task) noexcept;

  /// Calls `visit(worker, block)` for each block or span. Rows on disk come as a copy that lasts
  /// for the call.
  template <class BlockList, class Visit>
  void for_each_block(BlockList& blocks, Visit visit, std::size_t per_task = 64) {
    parallel((blocks.size() + per_task - 1) / per_task, [&](std::size_t worker, std::size_t task) {
      const std::size_t end = std::min(blocks.size(), (task + 1) * per_task);
      for (std::size_t k = task * per_task; k < end; ++k) span_of(blocks[k]).expect();
      for (std::size_t k = task * per_task; k < end; ++k) {
        if (k + 1 < end) prefetch(span_of(blocks[k + 1]));
        if (span_of(blocks[k]).file == nullptr) {
          visit(worker, blocks[k]);
        } else {
          visit_copy(blocks[k], [&](auto& part) { visit(worker, part); });
        }
      }
    });
  }

  /// Throws if the call should end. Long tasks call it often.
  void poll();
  void report(std::size_t done, std::size_t total, std::size_t terms);
  /// Collective. Within a long step: repeats the last report, if that is half a second old. On
  /// one rank, `poll` does so too.
  void report_again();

  /// Collective. For the point where all arguments have been accepted: see `Options::check_only`.
  void end_if_only_checking() const;

  /// What this rank's clock and tokens say.
  SaveReason own_save_reason() const;

  /// Collective. The accounts of all ranks.
  Stats final_stats() const;

  MemoryBudget memory;
  /// This rank's accounts.
  Stats stats;
  /// The strongest of all ranks, if they have told each other since it was last taken.
  std::optional<SaveReason> save_reason;
  /// In `seconds()`.
  double saved_at = 0;
  /// For the exchanges, kept between them so that its pages are touched once.
  Buffer<std::byte> exchange_buffer;

 private:
  void on_threads(std::size_t workers, const std::function<void(std::size_t)>& work);
  /// Blocks lie anywhere in memory. Their first lines are enough to start the processor's own
  /// prefetching.
  static void prefetch(RowSpan rows) {
    constexpr std::size_t kWords = 128;
    for (std::size_t at = 0; at < kWords; at += 8) __builtin_prefetch(rows.data + at);
  }
  template <class Entry, class Visit>
  static void visit_copy(Entry& entry, Visit visit) {
    for (Block& part : span_of(entry).read()) {
      if constexpr (std::is_same_v<std::remove_const_t<Entry>, RowSpan>) {
        const RowSpan rows = part.span();
        visit(rows);
      } else {
        Entry& block = part;
        visit(block);
        // A visitor that frees the copy means the original.
        if constexpr (!std::is_const_v<Entry>) {
          if (block.data() == nullptr) entry.forget();
        }
      }
    }
  }
  static RowSpan span_of(RowSpan rows) { return rows; }
  static RowSpan span_of(const Block& block) { return block.span(); }

  StandardArithmetic arithmetic_;
  Options options_;
  const Kernels& kernels_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  /// It has one of these two.
  SharedCall* shared_ = SharedCall::current();
  std::optional<Threads> threads_;
  std::size_t most_threads_ = 0;
  std::optional<Spill> spill_;
  std::atomic<bool> cancelled_{false};
  std::thread::id caller_ = std::this_thread::get_id();
  Progress reported_;
};

/// One value for each worker, on cache lines of its own.
template <class T>
class PerWorker {
 public:
  explicit PerWorker(const Run& run, const T& initial = {}) : slots_(run.threads(), {initial}) {}
  T& operator[](std::size_t worker) { return slots_[worker].value; }

  template <class Visit>
  void for_each(Visit visit) {
    for (auto& slot : slots_) visit(slot.value);
  }

 private:
  struct alignas(64) Padded {
    T value;
  };
  std::vector<Padded> slots_;
};

/// An empty vector with room for `count`. The system takes far longer to give it pages than they
/// take to fill, so the threads touch them first.
template <class T>
std::vector<T> with_room(Run& run, std::size_t count) {
  constexpr std::size_t kPageBytes = 4096;
  constexpr std::size_t kPagesPerTask = 64;
  std::vector<T> values;
  values.reserve(count);
  auto* const bytes = reinterpret_cast<volatile char*>(values.data());
  const std::size_t pages = count * sizeof(T) / kPageBytes;
  if (run.threads() > 1 && pages > kPagesPerTask) {
    run.for_each(pages, kPagesPerTask,
                 [&](std::size_t /*worker*/, std::size_t page) { bytes[page * kPageBytes] = 0; });
  }
  return values;
}

template <class T>
std::vector<T> zeros(Run& run, std::size_t count) {
  std::vector<T> values = with_room<T>(run, count);
  values.resize(count);
  return values;
}

/// Whether any call of the library is under way in this process.
bool any_run_is_active();

}  // namespace paulium::engine
