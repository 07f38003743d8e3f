#include "storage/spill.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "paulium/transport/errors.hpp"
#include "paulium/transport/host.hpp"
#include "storage/memory.hpp"
#include "storage/size_switches.hpp"
#include "storage/spill_file.hpp"

namespace paulium::engine {
namespace {

// Shares of the limit, in percent.
constexpr std::size_t kKeptInMemory = 50;
constexpr std::size_t kForExtents = 40;
/// Past this, blocks go to disk at once, however few.
constexpr std::size_t kUrgent = 75;
constexpr std::size_t kCeiling = 80;

/// Each thread's workspace may still grow by this much when the terms fill their share.
constexpr std::size_t kWorkspaceBytes = std::size_t{1} << 20;

/// For each thread.
constexpr std::size_t kBudgetForHugePages = std::size_t{64} << 20;

/// Bins are fewer before their extents get smaller than this.
constexpr std::size_t kWantedExtentBytes = std::size_t{64} << 10;
constexpr std::size_t kLargestExtentBytes = std::size_t{1} << 20;
constexpr std::size_t kFewestBins = 256;
constexpr std::size_t kMostBins = 1024;

}  // namespace

Spill::Spill(const std::filesystem::path& folder, std::size_t budget, std::size_t threads)
    : file_(std::make_shared<SpillFile>(folder)),
      threads_(threads),
      limit_(countable_part(budget, threads)),
      extent_bytes_(std::clamp(
          std::bit_floor(limit_ / 100 * kForExtents / threads / most_bins(budget, threads)),
          kBlockBytes, kLargestExtentBytes)),
      baseline_(memory_in_use()),
      resident_baseline_(transport::resident_memory()),
      margin_(budget - limit_) {
  if (budget / threads < kBudgetForHugePages) small_pages_.emplace();
}

std::size_t Spill::most_bins(std::size_t budget, std::size_t threads) {
  return std::clamp(std::bit_floor(budget / 100 * kForExtents / threads / kWantedExtentBytes),
                    kFewestBins, kMostBins);
}

void Spill::take_over(std::size_t bytes) {
  baseline_ -= std::min(bytes, baseline_);
  resident_baseline_ -= std::min(bytes, resident_baseline_);
}

void Spill::take_stock() {
  const std::size_t known = resident_baseline_ + margin_ + counted() + idle_pool_bytes();
  // Past half, it is the caller's, and no spilling would make up for it.
  uncounted_ = std::min(std::max(transport::resident_memory(), known) - known, limit_ / 2);
}

std::size_t Spill::counted() const { return std::max(memory_in_use(), baseline_) - baseline_; }

void Spill::make_room(std::size_t bytes) const {
  if (bytes > limit_) {
    throw OutOfMemory(
        "max_memory is too small even with spill: one group of terms that must be in memory "
        "together takes " +
        std::to_string(bytes / 1'000'000) + " MB");
  }
  if (used() + idle_pool_bytes() + 2 * bytes > limit_ / 100 * kCeiling) trim_pool(limit_ / 32);
}

void Spill::offer(Blocks& blocks, RowShape shape, std::size_t lists) {
  const std::size_t now = used();
  const bool early = speed_switches.spilled_blocks.reached_by(blocks.size());
  if (now + kWorkspaceBytes * threads_ < limit_ / 100 * kKeptInMemory && !early) return;
  const bool urgent = early || now > limit_ / 100 * kUrgent;
  // Few lists can afford larger extents, which take less memory to keep track of.
  const bool is_cheap = lists * kWantedExtentBytes * threads_ < limit_ / 32;
  const std::size_t extent = is_cheap ? std::max(extent_bytes_, kWantedExtentBytes) : extent_bytes_;
  const bool waits = !urgent || (is_cheap && extent == kWantedExtentBytes && !early);
  const auto on_disk = [](const Block& block) { return block.is_on_disk(); };
  auto next = std::find_if(blocks.rbegin(), blocks.rend(), on_disk).base();
  auto kept = next;
  // If a write fails, the blocks that have gone are empty, and the list is still sound.
  while (next != blocks.end()) {
    auto end = next;
    std::size_t bytes = 0;
    do {
      bytes += end++->rows() * shape.bytes();
    } while (end != blocks.end() && bytes + end->rows() * shape.bytes() <= extent);
    if (end == blocks.end() && bytes + kBlockBytes / 2 < extent && waits) break;
    Block written = Block::on_disk(*file_, {next, end}, shape);
    for (; next != end; ++next) *next = Block();
    *kept++ = std::move(written);
    bytes_written_ += bytes;
  }
  blocks.erase(kept, next);
  if (urgent) make_room(0);
  // It may have held the room of many blocks.
  if (blocks.capacity() > 2 * blocks.size() + 8) blocks.shrink_to_fit();
}

}  // namespace paulium::engine
