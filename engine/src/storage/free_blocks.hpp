#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include <oneapi/tbb/spin_mutex.h>

#include "storage/block_pool.hpp"

namespace paulium::engine {

/// The blocks that are not in use. Each thread keeps those that it frees, and looks at the others'
/// only when it has none. A block goes back to the memory node on which it was first touched.
class FreeBlocks {
 public:
  /// The function gives the node of the calling thread.
  explicit FreeBlocks(unsigned (*my_node)()) : my_node_(my_node) {}

  /// Throws OutOfMemory.
  Word* take();
  void give(Word* block) noexcept;
  std::size_t idle_bytes() const { return idle_blocks_ * kBlockBytes; }
  /// Gives the pages of all free blocks back to the system.
  void trim() noexcept;

  /// While there are any, it grows by small pages.
  std::atomic<int> small_page_users = 0;

 private:
  static constexpr std::size_t kBatch = 64;
  static constexpr std::size_t kNodes = 16;
  static constexpr std::size_t kThreadShards = 256;

  /// It lives in the first of its own blocks, so that freeing never allocates.
  struct Batch {
    static Batch* starting_with(Word* block);

    Batch* next;
    std::size_t count;
    std::array<Word*, kBatch> blocks;
  };

  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::atomic<unsigned> node = 0;
    /// These count as memory in use, and so do the `leaving` ones, which are of other nodes.
    std::size_t count = 0;
    std::array<Word*, 2 * kBatch> ready{};
    std::array<Batch*, kNodes> leaving{};
    Batch* spare = nullptr;
    /// On a line of its own, because all threads read it.
    alignas(64) std::atomic<std::size_t> spare_batches = 0;
  };

  Shard& my_shard();
  void count_idle(std::ptrdiff_t blocks);
  static void add_spare(Shard& shard, Batch* batches);
  void send_home(Shard& from, unsigned node, Word* block);
  Batch* find_batches(unsigned node);
  Batch* steal(unsigned node);
  Batch* take_cold();
  Batch* batches_of(Word* const* blocks, std::size_t count);
  Word* new_slab();
  void release_pages(std::size_t first);

  unsigned (*my_node_)();
  /// One for each node, to which blocks come home, and then those of the threads.
  std::array<Shard, kNodes + kThreadShards> shards_;
  alignas(64) std::atomic<std::size_t> idle_blocks_ = 0;

  /// For what follows, and for looking into another's shard.
  alignas(64) std::mutex mutex_;
  /// Free blocks whose pages the system has back.
  std::vector<Word*> cold_;
  /// Slabs that are mapped, and have never been touched.
  Word* fresh_ = nullptr;
  std::size_t fresh_slabs_ = 0;
  std::size_t mapped_blocks_ = 0;
};

}  // namespace paulium::engine
