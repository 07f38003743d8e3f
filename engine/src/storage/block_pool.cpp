#include "storage/block_pool.hpp"

#include "paulium/transport/host.hpp"
#include "storage/free_blocks.hpp"

namespace paulium::engine {
namespace {

/// Never destroyed, because static sums may outlive it.
FreeBlocks& pool() {
  static FreeBlocks& instance = *new FreeBlocks(transport::memory_node);
  return instance;
}

}  // namespace

SmallPages::SmallPages() { ++pool().small_page_users; }
SmallPages::~SmallPages() { --pool().small_page_users; }

Word* take_block() { return pool().take(); }
void return_block(Word* block) noexcept { pool().give(block); }
std::size_t idle_pool_bytes() { return pool().idle_bytes(); }

void trim_pool(std::size_t keep) noexcept {
  if (idle_pool_bytes() > keep) pool().trim();
}

}  // namespace paulium::engine
