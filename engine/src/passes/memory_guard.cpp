#include "passes/memory_guard.hpp"

#include <algorithm>

#include "rules/size_histogram.hpp"
#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

// Shares of the limit. What is left above the last is for memory that is not counted: lists of
// blocks, the program, threads' stacks and MPI's own buffers.
constexpr double kBetweenStages = 0.72;
constexpr double kWithinStage = 0.84;
constexpr double kCeiling = 0.92;

/// What a cut within a stage keeps.
constexpr double kKeptShare = 0.85;
/// A step can double a workspace, and moving it needs the old copy too.
constexpr std::size_t kGrowthInStep = 4;

}  // namespace

MemoryGuard::MemoryGuard(Run& run, Truncation& truncation)
    : run_(run),
      truncation_(truncation),
      limit_(run.options().max_memory.value()),
      baseline_(memory_in_use()) {}

void MemoryGuard::watch(BinWriter& writer) {
  const std::lock_guard alone(writing_);
  writers_.push_back(&writer);
}

void MemoryGuard::end_pass() {
  writers_.clear();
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
  if (rows * shape.bytes() < limit_ / 32) return;

  SizeHistogram sizes;
  edit_all([&](Blocks& blocks) {
    for (const Block& block : blocks) sizes.add(block.span(), shape);
  });
  raise_threshold(sizes.threshold_for(kKeptShare));
  const Rule rule = truncation_.rule_by_size();
  edit_all([&](Blocks& blocks) {
    retain_rows(blocks, shape,
                [&](Word* row) { return rule.apply(row, shape, truncation_.dropped); });
  });
}

double MemoryGuard::used_share(std::size_t more) const {
  return static_cast<double>(std::max(memory_in_use(), baseline_) - baseline_ + more) /
         static_cast<double>(limit_);
}

double MemoryGuard::share_that_fits() const { return kBetweenStages / used_share(1); }

bool MemoryGuard::is_tight() const { return used_share() > kWithinStage; }

bool MemoryGuard::allows_growth(std::size_t bytes) const {
  const std::size_t needed = kGrowthInStep * bytes * run_.threads();
  // So little fits in the margin, and cutting it would gain nothing.
  if (needed < limit_ / 16) return true;
  release_idle(needed);
  return used_share(needed) <= kCeiling;
}

void MemoryGuard::release_idle(std::size_t needed) const {
  if (used_share(idle_pool_bytes() + needed) > kCeiling) trim_pool(limit_ / 64);
}

}  // namespace paulium::engine
