#include "truncation/budget.hpp"

#include <algorithm>

#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

// Shares of the limit. What is left above the last is for memory that is not counted: lists of
// blocks, the program, threads' stacks and MPI's own buffers.
constexpr double kBetweenStages = 0.72;
constexpr double kWithinStage = 0.84;
constexpr double kCeiling = 0.92;

/// A step can double a work space, and moving it needs the old copy too.
constexpr std::size_t kGrowthInStep = 4;

}  // namespace

double SizeHistogram::threshold_for(double share) const {
  std::size_t kept = 0;
  std::size_t bucket = counts_.size();
  while (bucket > 0 &&
         static_cast<double>(kept += counts_[bucket - 1]) <= share * static_cast<double>(total_)) {
    --bucket;
  }
  return as_double(Word{bucket} << kShift);
}

Budget::Budget(std::size_t limit) : limit_(limit), baseline_(memory_in_use()) {}

double Budget::used_share(std::size_t more) const {
  return static_cast<double>(std::max(memory_in_use(), baseline_) - baseline_ + more) /
         static_cast<double>(limit_);
}

double Budget::share_that_fits() const { return kBetweenStages / used_share(1); }

bool Budget::is_tight() const { return used_share() > kWithinStage; }

bool Budget::allows_growth(std::size_t bytes, std::size_t threads) const {
  const std::size_t needed = kGrowthInStep * bytes * threads;
  // So little fits in the margin, and cutting it would gain nothing.
  if (needed < limit_ / 16) return true;
  release_idle(needed);
  return used_share(needed) <= kCeiling;
}

void Budget::release_idle(std::size_t needed) const {
  if (used_share(idle_pool_bytes() + needed) > kCeiling) trim_pool(limit_ / 64);
}

}  // namespace paulium::engine
