#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "storage/memory.hpp"

namespace paulium::engine {

/// Its memory counts in `memory_in_use`, and is refused before the system runs out.
template <class T>
struct CountedAllocator {
  using value_type = T;

  CountedAllocator() = default;
  template <class Other>
  CountedAllocator(const CountedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    require_memory(bytes(count));
    T* const data = std::allocator<T>().allocate(count);
    count_memory(static_cast<std::ptrdiff_t>(bytes(count)));
    return data;
  }
  void deallocate(T* data, std::size_t count) {
    count_memory(-static_cast<std::ptrdiff_t>(bytes(count)));
    std::allocator<T>().deallocate(data, count);
  }
  bool operator==(const CountedAllocator&) const = default;

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  static std::size_t bytes(std::size_t count) { return count * sizeof(T); }
};

template <class T>
using CountedVector = std::vector<T, CountedAllocator<T>>;

}  // namespace paulium::engine
