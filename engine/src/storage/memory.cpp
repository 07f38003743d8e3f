#include "storage/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "paulium/transport/errors.hpp"
#include "paulium/transport/host.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20;
/// Asking the system is slow, so it is done once for this many bytes.
constexpr std::size_t kCheckInterval = 16 * kMegabyte;
/// Left for the caller, for other ranks between their checks, and for handling the error.
constexpr std::size_t kReserve = 256 * kMegabyte;
/// Smaller buffers come from the heap, which is faster but keeps what is freed.
constexpr std::size_t kMappedFrom = std::size_t{256} << 10;
constexpr std::size_t kSmallBuffer = std::size_t{8} << 10;
constexpr std::size_t kCacheLine = 64;

std::atomic<std::ptrdiff_t> bytes_in_use{0};
std::atomic<std::size_t> bytes_since_check{0};

void* map_aligned(std::size_t bytes, std::size_t alignment, int access) {
  void* mapped = mmap(nullptr, bytes + alignment, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(mapped);
  if (alignment > 0) {
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % alignment;
    if (lead > 0) munmap(start, lead);
    start += lead;
    munmap(start + bytes, alignment - lead);
  }
  return start;
}

}  // namespace

std::size_t countable_part(std::size_t budget, std::size_t threads) {
  constexpr std::size_t kUncounted = std::size_t{2} << 20;
  constexpr std::size_t kUncountedPerThread = std::size_t{512} << 10;
  return budget - kUncounted - kUncountedPerThread * threads;
}

std::size_t memory_in_use() { return std::max<std::ptrdiff_t>(0, bytes_in_use); }

void count_memory(std::ptrdiff_t bytes) {
  bytes_in_use.fetch_add(bytes, std::memory_order_relaxed);
}

void refuse_memory(std::size_t bytes) {
  throw OutOfMemory("out of memory: " + std::to_string(memory_in_use() / kMegabyte) +
                    " MB are in use and " + std::to_string(bytes / kMegabyte + 1) +
                    " MB more are needed; raise threshold, or set max_terms or max_memory");
}

void require_memory(std::size_t bytes) {
  if (bytes < kCheckInterval && (bytes_since_check += bytes) < kCheckInterval) return;
  bytes_since_check = 0;
  const std::size_t available = transport::available_memory();
  const std::size_t reserve = std::min(kReserve, (available + memory_in_use()) / 8);
  if (available < reserve || bytes > available - reserve) refuse_memory(bytes);
}

void* reserve_addresses(std::size_t bytes, std::size_t alignment) {
  return map_aligned(bytes, alignment, PROT_NONE);
}

void* map_pages(std::size_t bytes, std::size_t alignment) {
  require_memory(bytes);
  void* const start = map_aligned(bytes, alignment, PROT_READ | PROT_WRITE);
  if (start == nullptr) refuse_memory(bytes);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

void unmap_pages(void* pages, std::size_t bytes) { munmap(pages, bytes); }

RawBuffer::~RawBuffer() {
  if (bytes_ >= kMappedFrom) {
    unmap_pages(data_, bytes_);
  } else {
    std::free(data_);
  }
  count_memory(-static_cast<std::ptrdiff_t>(bytes_));
}

void RawBuffer::swap(RawBuffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
}

void RawBuffer::grow(std::size_t bytes, std::size_t keep) {
  // Small buffers grow faster: for a short call, allocating costs more than the room.
  const std::size_t grown = bytes_ < kSmallBuffer ? 4 * bytes_ : bytes_ + bytes_ / 2;
  bytes = (std::max(bytes, grown) + kCacheLine - 1) / kCacheLine * kCacheLine;
  RawBuffer larger;
  if (bytes >= kMappedFrom) {
    larger.data_ = map_pages(bytes);
  } else {
    require_memory(bytes);
    larger.data_ = std::aligned_alloc(kCacheLine, bytes);
    if (larger.data_ == nullptr) refuse_memory(bytes);
  }
  larger.bytes_ = bytes;
  count_memory(static_cast<std::ptrdiff_t>(bytes));
  if (keep > 0 && data_ != nullptr) std::memcpy(larger.data_, data_, std::min(keep, bytes_));
  swap(larger);
}

}  // namespace paulium::engine
