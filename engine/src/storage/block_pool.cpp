#include "storage/block_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include <oneapi/tbb/spin_mutex.h>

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
constexpr std::size_t kBatch = 64;
constexpr std::size_t kShards = 64;

std::atomic<int> small_page_users{0};

void forbid_huge_page([[maybe_unused]] Word* slab) {
#ifdef MADV_NOHUGEPAGE
  madvise(slab, kSlabBytes, MADV_NOHUGEPAGE);
#endif
}

/// Threads work on a shard of their own, which trades with the shared list in batches.
class Pool {
 public:
  Word* take() {
    Shard& shard = my_shard();
    const std::lock_guard lock(shard.mutex);
    if (shard.count == 0) refill(shard);
    ASAN_UNPOISON_MEMORY_REGION(shard.blocks[shard.count - 1], kBlockBytes);
    return shard.blocks[--shard.count];
  }

  void give(Word* block) {
    ASAN_POISON_MEMORY_REGION(block, kBlockBytes);
    Shard& shard = my_shard();
    const std::lock_guard lock(shard.mutex);
    if (shard.count == shard.blocks.size()) drain(shard, kBatch);
    shard.blocks[shard.count++] = block;
  }

  std::size_t idle_bytes() {
    const std::lock_guard lock(mutex_);
    return idle_.size() * kBlockBytes;
  }

  void trim() {
    for (Shard& shard : shards_) {
      const std::lock_guard lock(shard.mutex);
      drain(shard, shard.count);
    }
    const std::lock_guard lock(mutex_);
    std::sort(idle_.begin(), idle_.end());
    for (std::size_t first = 0, end = 0; first < idle_.size(); first = end) {
      // A run of neighbours within one slab.
      for (end = first + 1; end < idle_.size() && idle_[end] == idle_[end - 1] + kBlockWords &&
                            reinterpret_cast<std::uintptr_t>(idle_[end]) % kSlabBytes != 0;) {
        ++end;
      }
      if (end - first == kSlabBlocks) {
        ASAN_UNPOISON_MEMORY_REGION(idle_[first], kSlabBytes);
        unmap_pages(idle_[first], kSlabBytes);
        mapped_blocks_ -= kSlabBlocks;
      } else {
        // The rest of the slab is in use. Keep the addresses, but not the pages.
        forbid_huge_page(idle_[first] - reinterpret_cast<std::uintptr_t>(idle_[first]) %
                                            kSlabBytes / sizeof(Word));
        if (page_bytes_ == kBlockBytes) {
          madvise(idle_[first], (end - first) * kBlockBytes, MADV_DONTNEED);
        }
        cold_.insert(cold_.end(), &idle_[first], &idle_[first] + (end - first));
      }
    }
    idle_.clear();
  }

 private:
  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::size_t count = 0;
    std::array<Word*, 2 * kBatch> blocks{};
  };

  struct Unmap {
    void operator()(Word* slab) const { unmap_pages(slab, kSlabBytes); }
  };

  Shard& my_shard() {
    thread_local const std::size_t index = next_shard_++ % kShards;
    return shards_[index];
  }

  void refill(Shard& shard) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && cold_.empty()) {
      // Touched before it is shared, or every thread would wait for the same page to be cleared.
      lock.unlock();
      std::unique_ptr<Word, Unmap> slab(static_cast<Word*>(map_pages(kSlabBytes, kSlabBytes)));
      const bool is_huge = small_page_users == 0;
      if (!is_huge) forbid_huge_page(slab.get());
      *static_cast<volatile Word*>(slab.get()) = 0;
      lock.lock();
      add_slab(slab, is_huge ? idle_ : cold_);
    }
    if (idle_.empty()) require_memory(kBatch * kBlockBytes);
    auto& source = idle_.empty() ? cold_ : idle_;
    shard.count = std::min(kBatch, source.size());
    std::copy(source.end() - static_cast<std::ptrdiff_t>(shard.count), source.end(),
              shard.blocks.begin());
    source.resize(source.size() - shard.count);
    count_memory(static_cast<std::ptrdiff_t>(shard.count * kBlockBytes));
  }

  void drain(Shard& shard, std::size_t count) {
    const std::lock_guard lock(mutex_);
    for (std::size_t k = 0; k < count; ++k) idle_.push_back(shard.blocks[--shard.count]);
    count_memory(-static_cast<std::ptrdiff_t>(count * kBlockBytes));
  }

  void add_slab(std::unique_ptr<Word, Unmap>& fresh, std::vector<Word*>& to) {
    // Both lists can hold every block, so that freeing never allocates.
    for (auto* list : {&idle_, &cold_}) {
      if (list->capacity() < mapped_blocks_ + kSlabBlocks) {
        list->reserve(2 * (mapped_blocks_ + kSlabBlocks));
      }
    }
    Word* const slab = fresh.release();
    ASAN_POISON_MEMORY_REGION(slab, kSlabBytes);
    mapped_blocks_ += kSlabBlocks;
    for (std::size_t k = 0; k < kSlabBlocks; ++k) to.push_back(slab + k * kBlockWords);
  }

  std::array<Shard, kShards> shards_;
  std::atomic<std::size_t> next_shard_{0};
  std::size_t page_bytes_ = sysconf(_SC_PAGESIZE);
  std::mutex mutex_;
  std::vector<Word*> idle_;
  /// Free blocks whose pages the system has back.
  std::vector<Word*> cold_;
  std::size_t mapped_blocks_ = 0;
};

/// Never destroyed, because static sums may outlive it.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

SmallPages::SmallPages() { ++small_page_users; }
SmallPages::~SmallPages() { --small_page_users; }

Word* take_block() { return pool().take(); }
void return_block(Word* block) noexcept { pool().give(block); }
std::size_t idle_pool_bytes() { return pool().idle_bytes(); }

void trim_pool(std::size_t keep) noexcept {
  if (idle_pool_bytes() > keep) pool().trim();
}

}  // namespace paulium::engine
