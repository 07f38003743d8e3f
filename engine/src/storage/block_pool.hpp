// Equal blocks for terms. A stage writes into the blocks that it has just read, so memory holds
// one copy of the sum.
#pragma once

#include <cstddef>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

inline constexpr std::size_t kBlockWords = 512;
inline constexpr std::size_t kBlockBytes = kBlockWords * sizeof(Word);

/// Throws OutOfMemory.
Word* take_block();
void return_block(Word* block) noexcept;

/// The bytes of free blocks that the pool has not given back to the system.
std::size_t idle_pool_bytes();

inline constexpr std::size_t kIdlePoolBytes = std::size_t{32} << 20;

/// Gives memory back to the system if more than `keep` bytes are idle.
void trim_pool(std::size_t keep = kIdlePoolBytes) noexcept;

/// While one lives, the pool grows by small pages, for a budget in which a huge one would show.
class SmallPages {
 public:
  SmallPages();
  SmallPages(const SmallPages&) = delete;
  SmallPages& operator=(const SmallPages&) = delete;
  ~SmallPages();
};

}  // namespace paulium::engine
