#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "rules/truncation.hpp"
#include "runtime/crew.hpp"
#include "runtime/run.hpp"
#include "storage/bins.hpp"

namespace paulium::engine {

/// Keeps a propagation within its part of `max_memory`, by raising its threshold.
///
/// Between stages the terms are cut to well under the limit, because a stage cannot cut those
/// that it has yet to read. When a stage nears the limit, the threads stop writing, and together
/// cut what all have written. Both cuts leave the room that the threads' cosets have lately
/// needed. Cutting a coset is the last resort: it may hold the largest terms, and its cut sets the
/// threshold for all.
class MemoryGuard {
 public:
  /// A thread's part.
  struct Seat {
    /// They must be whole terms.
    BinWriter& rows;
    /// Held while they are written or cut. Only a cut takes another thread's.
    tbb::spin_mutex mutex{};
    /// What is held back for the thread's coset.
    std::size_t claim = 0;
  };

  MemoryGuard(Run& run, Truncation& truncation);

  /// Until the end of the pass, it may cut the seat's rows.
  void watch(Seat& seat);
  void end_pass();

  /// Runs `store`, which writes to the seat's rows, and then makes room if it must. The thread's
  /// coset grows no more.
  template <class Store>
  void write(Seat& seat, Store store) {
    release(seat);
    {
      const std::lock_guard mine(seat.mutex);
      store();
    }
    if (cutting_ || is_tight()) cut_written();
    release_idle(claimed_);
  }

  /// Whether a coset of this size may grow for one more step.
  bool allows_growth(std::size_t bytes, Seat& seat);
  void raise_threshold(double threshold);

  /// Between stages: whether this rank has too many terms, or has raised its threshold alone.
  bool needs_cut() const;
  /// Once all ranks have the same threshold.
  void end_stage();
  /// The share of the terms that may stay between stages: 1 or more if all may. It frees the
  /// workspaces first if they are in the way.
  double share_that_fits(const std::function<void()>& free_workspaces);
  /// Gives idle blocks back to the system if they could take the process past the limit.
  void release_idle(std::size_t needed = 0) const;

 private:
  std::size_t limit() const { return run_.memory.for_terms(run_.threads()); }
  double used_share(std::size_t more = 0) const;
  double share_within_stage() const;
  bool fits_between_stages() const;
  bool is_tight() const;
  void release(Seat& seat);
  void cut_written();
  void cut(std::span<Seat* const> seats);
  void edit_together(std::span<Seat* const> seats,
                     const std::function<void(std::size_t, Blocks&)>& edit);

  Run& run_;
  Truncation& truncation_;
  double agreed_threshold_;
  std::atomic<bool> raised_ = false;
  /// What the cosets in work may need for their next steps, and the most that this has lately been.
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<std::size_t> peak_claimed_ = 0;
  std::atomic<bool> cutting_ = false;
  Crew crew_;
  std::mutex seats_mutex_;
  std::vector<Seat*> seats_;
};

}  // namespace paulium::engine
