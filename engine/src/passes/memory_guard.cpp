#include "passes/memory_guard.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "rules/size_histogram.hpp"
#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

// Shares of the limit. What is left above the last is for memory that is not counted: lists of
// blocks, threads' stacks and MPI's own buffers.
constexpr double kBetweenStages = 0.72;
constexpr double kWithinStage = 0.84;
constexpr double kCeiling = 0.92;
/// Room for cosets never takes the first two below these.
constexpr double kLeastBetweenStages = 0.48;
constexpr double kLeastWithinStage = 0.6;
/// What the terms may grow by before the first cut within a stage.
constexpr double kLeastGrowth = 0.06;

/// What a cut within a stage keeps.
constexpr double kKeptShare = 0.85;
/// A step can double a workspace, and moving it needs the old copy too.
constexpr std::size_t kGrowthInStep = 4;
/// Left for each thread's cosets even if none has been large yet: the next stage's may be.
constexpr std::size_t kLeastClaim = 3'000'000;

}  // namespace

MemoryGuard::MemoryGuard(Run& run, Truncation& truncation)
    : run_(run), truncation_(truncation), agreed_threshold_(truncation.threshold()) {}

void MemoryGuard::watch(Seat& seat) {
  seat.claim = 0;
  const std::lock_guard lock(seats_mutex_);
  seats_.push_back(&seat);
}

void MemoryGuard::end_pass() {
  seats_.clear();
  claimed_ = 0;
  if (raised_) run_.stats.memory_limited = true;
}

void MemoryGuard::raise_threshold(double threshold) {
  raised_ = true;
  truncation_.raise_threshold(threshold);
}

void MemoryGuard::cut_written() {
  if (cutting_.exchange(true)) return crew_.help_until([&] { return !cutting_; });
  const auto end = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(end)> ends(&cutting_);
  if (!is_tight()) return;
  std::unique_lock lock(seats_mutex_);
  const std::vector<Seat*> seats = seats_;
  lock.unlock();
  cut(seats);
}

/// Calls `edit(worker, blocks)` for each bin of each seat. It must not throw.
void MemoryGuard::edit_together(std::span<Seat* const> seats,
                                const std::function<void(std::size_t, Blocks&)>& edit) {
  std::atomic<std::size_t> next = 0;
  crew_.run(seats.size(), [&](std::size_t worker) {
    for (std::size_t k = 0; (k = next++) < seats.size();) {
      const std::lock_guard theirs(seats[k]->mutex);
      seats[k]->rows.edit_bins([&](Blocks& blocks) { edit(worker, blocks); });
    }
  });
}

void MemoryGuard::cut(std::span<Seat* const> seats) {
  const RowShape shape = seats.front()->rows.shape();
  std::size_t rows = 0;
  for (Seat* seat : seats) {
    const std::lock_guard theirs(seat->mutex);
    rows += seat->rows.rows();
  }
  // Cutting so few would raise the threshold a long way and free nothing.
  if (rows * shape.bytes() < limit() / 32) return;

  std::vector<SizeHistogram> sizes(seats.size());
  edit_together(seats, [&](std::size_t worker, Blocks& blocks) {
    for (const Block& block : blocks) sizes[worker].add(block.span(), shape);
  });
  for (std::size_t k = 1; k < sizes.size(); ++k) sizes[0].add(sizes[k]);
  raise_threshold(sizes[0].threshold_for(kKeptShare));
  const Rule rule = truncation_.rule_by_size();
  PerWorker<Dropped> dropped(run_);
  edit_together(seats, [&](std::size_t worker, Blocks& blocks) {
    retain_rows(blocks, shape,
                [&](Word* row) { return truncation_.apply(rule, row, shape, dropped[worker]); });
  });
  dropped.for_each([&](const Dropped& part) { truncation_.dropped.add(part); });
}

double MemoryGuard::used_share(std::size_t more) const {
  return static_cast<double>(run_.memory.used() + more) / static_cast<double>(limit());
}

double MemoryGuard::share_within_stage() const {
  const std::size_t room = std::max<std::size_t>(peak_claimed_, kLeastClaim * run_.threads());
  const double claimed = static_cast<double>(room) / static_cast<double>(limit());
  return std::clamp(kCeiling - claimed, kLeastWithinStage, kWithinStage);
}

bool MemoryGuard::fits_between_stages() const {
  return used_share(1) <= std::min(share_within_stage() - kLeastGrowth, kBetweenStages);
}

bool MemoryGuard::needs_cut() const {
  return !fits_between_stages() || truncation_.threshold() > agreed_threshold_;
}

void MemoryGuard::end_stage() {
  agreed_threshold_ = truncation_.threshold();
  // Forgotten slowly, because the stages with large cosets come round again.
  peak_claimed_ -= peak_claimed_ / 16;
  release_idle();
}

double MemoryGuard::share_that_fits(const std::function<void()>& free_workspaces) {
  if (fits_between_stages()) return 1;
  const double room = share_within_stage() - kLeastGrowth;
  const double before = used_share(1);
  free_workspaces();
  // The next stage will make them again.
  const double workspaces = before - used_share(1);
  return std::clamp(room - workspaces, kLeastBetweenStages, kBetweenStages) / used_share(1);
}

bool MemoryGuard::is_tight() const { return used_share() > share_within_stage(); }

void MemoryGuard::release(Seat& seat) {
  if (seat.claim > 0) claimed_ -= std::exchange(seat.claim, 0);
}

bool MemoryGuard::allows_growth(std::size_t bytes, Seat& seat) {
  release(seat);
  const std::size_t claim = seat.claim = kGrowthInStep * bytes;
  // A small coset is not cut for the sake of another thread's large one.
  const std::size_t needed = std::min(claimed_ += claim, claim * run_.threads());
  release_idle(needed);
  // So little fits in the margin, and cutting it would gain nothing.
  if (needed < limit() / 16) return true;
  for (std::size_t peak = peak_claimed_; peak < needed;) {
    if (peak_claimed_.compare_exchange_weak(peak, needed)) break;
  }
  if (used_share(needed) > kCeiling) cut_written();
  release_idle(needed);
  // Cutting a coset that is far under its thread's share would cost the most and free the least.
  const bool small = claim < limit() / std::max<std::size_t>(16, 4 * run_.threads());
  return small || used_share(needed) <= kCeiling;
}

void MemoryGuard::release_idle(std::size_t needed) const {
  if (used_share(idle_pool_bytes() + needed) > kCeiling) trim_pool(limit() / 64);
}

}  // namespace paulium::engine
