#include "passes/memory_guard.hpp"

#include <algorithm>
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

void MemoryGuard::watch(BinWriter& writer) {
  const std::lock_guard alone(writing_);
  writers_.push_back(&writer);
}

void MemoryGuard::end_pass() {
  writers_.clear();
  claimed_ = 0;
  if (raised_) run_.stats.memory_limited = true;
}

void MemoryGuard::raise_threshold(double threshold) {
  raised_ = true;
  truncation_.raise_threshold(threshold);
}

void MemoryGuard::cut_written() {
  const std::lock_guard alone(writing_);
  if (!is_tight()) return;
  const RowShape shape = writers_.front()->shape();
  const auto edit_all = [&](const std::function<void(Blocks&)>& edit) {
    for (BinWriter* writer : writers_) writer->edit_bins(edit);
  };
  std::size_t rows = 0;
  edit_all([&](Blocks& blocks) { rows += count_rows(blocks); });
  // Cutting so few would raise the threshold a long way and free nothing.
  if (rows * shape.bytes() < limit() / 32) return;

  SizeHistogram sizes;
  edit_all([&](Blocks& blocks) {
    for (const Block& block : blocks) sizes.add(block.span(), shape);
  });
  raise_threshold(sizes.threshold_for(kKeptShare));
  const Rule rule = truncation_.rule_by_size();
  edit_all([&](Blocks& blocks) {
    retain_rows(blocks, shape, [&](Word* row) {
      return truncation_.apply(rule, row, shape, truncation_.dropped);
    });
  });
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

void MemoryGuard::release(std::size_t& claim) {
  if (claim > 0) claimed_ -= std::exchange(claim, 0);
}

bool MemoryGuard::allows_growth(std::size_t bytes, std::size_t& claim) {
  release(claim);
  claim = kGrowthInStep * bytes;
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
