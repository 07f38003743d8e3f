#include "storage/free_blocks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <new>
#include <span>
#include <unordered_map>
#include <utility>

#include "storage/memory.hpp"

// AddressSanitizer is told which blocks are free.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

namespace paulium::engine {
namespace {

/// One huge page, so that writing to a thousand bins does not thrash the TLB.
constexpr std::size_t kSlabBytes = std::size_t{2} << 20;
constexpr std::size_t kSlabBlocks = kSlabBytes / kBlockBytes;
/// Mapping stops every thread that touches a new page, so up to this many are mapped at once.
constexpr std::size_t kMostFreshSlabs = 32;
constexpr std::size_t kMostStolenBatches = 32;
/// A slab's worth, or threads would share each new one with other nodes.
constexpr std::size_t kBatchesKeptFromOtherNodes = 8;

std::atomic<std::size_t> threads_seen = 0;

Word* slab_of(Word* block) {
  return block - reinterpret_cast<std::uintptr_t>(block) % kSlabBytes / sizeof(Word);
}

/// The node of a block's slab. Slabs that are a multiple of 2 TB apart share one, which costs only
/// speed.
std::atomic<std::uint8_t>& home_of(const Word* block) {
  static std::array<std::atomic<std::uint8_t>, 1 << 20> homes;
  return homes[reinterpret_cast<std::uintptr_t>(block) / kSlabBytes % homes.size()];
}

void forbid_huge_page([[maybe_unused]] Word* slab) {
#ifdef MADV_NOHUGEPAGE
  madvise(slab, kSlabBytes, MADV_NOHUGEPAGE);
#endif
}

}  // namespace

FreeBlocks::Batch* FreeBlocks::Batch::starting_with(Word* block) {
  ASAN_UNPOISON_MEMORY_REGION(block, sizeof(Batch));
  return new (block) Batch{nullptr, 1, {block}};
}

FreeBlocks::Shard& FreeBlocks::my_shard() {
  thread_local const std::size_t index = kNodes + threads_seen++ % kThreadShards;
  return shards_[index];
}

void FreeBlocks::count_idle(std::ptrdiff_t blocks) {
  idle_blocks_ += static_cast<std::size_t>(blocks);
  count_memory(-blocks * static_cast<std::ptrdiff_t>(kBlockBytes));
}

void FreeBlocks::add_spare(Shard& shard, Batch* batches) {
  while (batches != nullptr) {
    Batch* const batch = std::exchange(batches, batches->next);
    batch->next = std::exchange(shard.spare, batch);
    ++shard.spare_batches;
  }
}

Word* FreeBlocks::take() {
  Shard& shard = my_shard();
  std::unique_lock lock(shard.mutex);
  if (shard.count == 0 && shard.spare == nullptr) {
    lock.unlock();
    Batch* const found = find_batches(shard.node = my_node_() % kNodes);
    lock.lock();
    add_spare(shard, found);
  }
  if (shard.count == 0) {
    const Batch* const batch = std::exchange(shard.spare, shard.spare->next);
    --shard.spare_batches;
    std::copy_n(batch->blocks.begin(), shard.count = batch->count, shard.ready.begin());
    count_idle(-static_cast<std::ptrdiff_t>(shard.count));
  }
  ASAN_UNPOISON_MEMORY_REGION(shard.ready[shard.count - 1], kBlockBytes);
  return shard.ready[--shard.count];
}

void FreeBlocks::give(Word* block) noexcept {
  ASAN_POISON_MEMORY_REGION(block, kBlockBytes);
  Shard& shard = my_shard();
  if (const unsigned home = home_of(block); home != shard.node)
    return send_home(shard, home, block);
  const std::lock_guard lock(shard.mutex);
  if (shard.count == shard.ready.size()) {
    shard.count -= kBatch;
    add_spare(shard, batches_of(&shard.ready[shard.count], kBatch));
    count_idle(kBatch);
    shard.node = my_node_() % kNodes;
  }
  shard.ready[shard.count++] = block;
}

void FreeBlocks::send_home(Shard& from, unsigned node, Word* block) {
  std::unique_lock mine(from.mutex);
  Batch*& batch = from.leaving[node];
  if (batch == nullptr) {
    batch = Batch::starting_with(block);
    return;
  }
  batch->blocks[batch->count++] = block;
  if (batch->count < kBatch) return;
  Batch* const full = std::exchange(batch, nullptr);
  mine.unlock();
  count_idle(kBatch);
  const std::lock_guard theirs(shards_[node].mutex);
  shards_[node].node = node;
  add_spare(shards_[node], full);
}

FreeBlocks::Batch* FreeBlocks::batches_of(Word* const* blocks, std::size_t count) {
  Batch* batches = nullptr;
  for (std::size_t first = 0; first < count; first += kBatch) {
    Batch* const batch = Batch::starting_with(blocks[first]);
    batch->count = std::min(kBatch, count - first);
    std::copy_n(blocks + first, batch->count, batch->blocks.begin());
    batch->next = std::exchange(batches, batch);
  }
  return batches;
}

/// They count as idle.
FreeBlocks::Batch* FreeBlocks::find_batches(unsigned node) {
  if (Batch* stolen = steal(node)) return stolen;
  require_memory(kBatch * kBlockBytes);
  std::unique_lock lock(mutex_);
  if (!cold_.empty()) return take_cold();
  Word* const slab = new_slab();
  home_of(slab) = static_cast<std::uint8_t>(node);
  ASAN_POISON_MEMORY_REGION(slab, kSlabBytes);
  std::array<Word*, kSlabBlocks> blocks{};
  for (std::size_t k = 0; k < kSlabBlocks; ++k) blocks[k] = slab + k * kBlockWords;
  if (small_page_users > 0) {
    forbid_huge_page(slab);
    cold_.assign(blocks.begin(), blocks.end());
    return take_cold();
  }
  // This thread waits alone for the page to be cleared.
  lock.unlock();
  idle_blocks_ += kSlabBlocks;
  return batches_of(blocks.data(), kSlabBlocks);
}

/// Half of what the richest shard has to spare, on this node if it can.
FreeBlocks::Batch* FreeBlocks::steal(unsigned node) {
  while (true) {
    Shard* richest = nullptr;
    std::pair<bool, std::size_t> best{false, 0};
    for (Shard& shard :
         std::span(shards_).first(kNodes + std::min<std::size_t>(threads_seen, kThreadShards))) {
      const std::size_t batches = shard.spare_batches;
      if (batches <= (shard.node == node ? 0 : kBatchesKeptFromOtherNodes)) continue;
      if (const std::pair wealth(shard.node == node, batches); wealth > best) {
        best = wealth;
        richest = &shard;
      }
    }
    if (richest == nullptr) return nullptr;
    const std::lock_guard shared(mutex_);
    const std::lock_guard theirs(richest->mutex);
    Batch* stolen = nullptr;
    for (std::size_t k = std::min((richest->spare_batches + 1) / 2, kMostStolenBatches); k > 0;
         --k) {
      Batch* const batch = std::exchange(richest->spare, richest->spare->next);
      --richest->spare_batches;
      batch->next = std::exchange(stolen, batch);
    }
    if (stolen != nullptr) return stolen;
  }
}

FreeBlocks::Batch* FreeBlocks::take_cold() {
  const std::size_t count = std::min(kBatch, cold_.size());
  Batch* const batch = batches_of(&cold_[cold_.size() - count], count);
  cold_.resize(cold_.size() - count);
  idle_blocks_ += count;
  return batch;
}

Word* FreeBlocks::new_slab() {
  // The list can hold every block, so that trimming loses none.
  if (cold_.capacity() < mapped_blocks_ + kSlabBlocks)
    cold_.reserve(2 * (mapped_blocks_ + kSlabBlocks));
  if (fresh_slabs_ == 0) {
    const std::size_t slabs =
        std::clamp<std::size_t>(mapped_blocks_ / kSlabBlocks / 8, 1, kMostFreshSlabs);
    fresh_ = static_cast<Word*>(map_pages(slabs * kSlabBytes, kSlabBytes));
    fresh_slabs_ = slabs;
  }
  --fresh_slabs_;
  mapped_blocks_ += kSlabBlocks;
  return std::exchange(fresh_, fresh_ + kSlabBlocks * kBlockWords);
}

void FreeBlocks::trim() noexcept {
  const std::lock_guard lock(mutex_);
  const std::size_t cold = cold_.size();
  const auto list = [&](const Batch* batch) {
    std::size_t count = 0;
    for (; batch != nullptr; count += batch->count, batch = batch->next)
      cold_.insert(cold_.end(), batch->blocks.begin(), batch->blocks.begin() + batch->count);
    return count;
  };
  for (Shard& shard : shards_) {
    const std::lock_guard theirs(shard.mutex);
    cold_.insert(cold_.end(), shard.ready.begin(), shard.ready.begin() + shard.count);
    std::size_t counted = std::exchange(shard.count, 0);
    for (Batch*& batch : shard.leaving) counted += list(std::exchange(batch, nullptr));
    count_memory(-static_cast<std::ptrdiff_t>(counted * kBlockBytes));
    idle_blocks_ -= list(std::exchange(shard.spare, nullptr));
    shard.spare_batches = 0;
  }

  try {
    release_pages(cold);
  } catch (const std::bad_alloc&) {
    // The blocks keep their pages, and can still be used.
  }
}

/// Of the cold blocks from `first` on. A slab that they make all cold goes back whole, so that huge
/// pages can take its place.
void FreeBlocks::release_pages(std::size_t first) {
  static const bool frees_blocks = sysconf(_SC_PAGESIZE) == kBlockBytes;
  std::unordered_map<Word*, std::bitset<kSlabBlocks>> slabs;
  const auto place = [](Word* block) { return (block - slab_of(block)) / kBlockWords; };
  for (Word* block : std::span(cold_).subspan(first)) slabs[slab_of(block)].set(place(block));
  cold_.resize(first);
  std::erase_if(cold_, [&](Word* block) {
    const auto slab = slabs.find(slab_of(block));
    if (slab != slabs.end()) slab->second.set(place(block));
    return slab != slabs.end();
  });
  for (const auto& [slab, idle] : slabs) {
    if (idle.all()) {
      ASAN_UNPOISON_MEMORY_REGION(slab, kSlabBytes);
      unmap_pages(slab, kSlabBytes);
      mapped_blocks_ -= kSlabBlocks;
      continue;
    }
    // The rest of the slab is in use. Keep the addresses, but not the pages.
    forbid_huge_page(slab);
    for (std::size_t start = 0, end = 0; start < kSlabBlocks; start = ++end) {
      for (; end < kSlabBlocks && idle[end]; ++end) cold_.push_back(slab + end * kBlockWords);
      if (frees_blocks && end > start)
        madvise(slab + start * kBlockWords, (end - start) * kBlockBytes, MADV_DONTNEED);
    }
  }
}

}  // namespace paulium::engine
