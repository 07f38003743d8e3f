// All large allocations of the process go through here, so that they can be counted and refused.
#pragma once

#include <cstddef>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// The bytes of terms and workspace that are in use in this process.
std::size_t memory_in_use();
void count_memory(std::ptrdiff_t bytes);

/// What is left of a budget for the bytes that are counted. The margins of a small one would not
/// hold the rest: a huge page that is partly used, and each thread's stack and heap.
std::size_t countable_part(std::size_t budget, std::size_t threads);

/// Throws OutOfMemory, naming the options that shrink a run.
[[noreturn]] void refuse_memory(std::size_t bytes);

/// Throws OutOfMemory if touching this many more bytes would bring the system near its limit,
/// where it would kill the process and not fail an allocation.
void require_memory(std::size_t bytes);

/// Fresh pages from the system. Throws OutOfMemory.
void* map_pages(std::size_t bytes, std::size_t alignment = 0);
/// Addresses with no pages behind them, or null.
void* reserve_addresses(std::size_t bytes, std::size_t alignment);
void unmap_pages(void* pages, std::size_t bytes);

/// Uninitialised, counted bytes, aligned for SIMD. They go back to the system when freed.
class RawBuffer {
 public:
  RawBuffer() = default;
  RawBuffer(RawBuffer&& other) noexcept { swap(other); }
  RawBuffer& operator=(RawBuffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~RawBuffer();

  std::size_t bytes() const { return bytes_; }

 protected:
  void grow(std::size_t bytes, std::size_t keep);

  void* data_ = nullptr;
  std::size_t bytes_ = 0;

 private:
  void swap(RawBuffer& other) noexcept;
};

template <class T>
class Buffer : public RawBuffer {
 public:
  /// Makes room for `count` elements and keeps the first `keep`.
  PAULIUM_INLINE T* reserve(std::size_t count, std::size_t keep = 0) {
    if (count * sizeof(T) > bytes_) grow(count * sizeof(T), keep * sizeof(T));
    return data();
  }
  PAULIUM_INLINE T* data() const { return static_cast<T*>(data_); }
};

}  // namespace paulium::engine
