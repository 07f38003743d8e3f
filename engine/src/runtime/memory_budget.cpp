#include "runtime/memory_budget.hpp"

#include <algorithm>
#include <string>

#include "paulium/transport/errors.hpp"
#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {

MemoryBudget::MemoryBudget(std::optional<std::size_t> bytes)
    : bytes_(bytes), baseline_(memory_in_use()) {}

std::size_t MemoryBudget::for_terms(std::size_t threads) const {
  const auto whole = static_cast<double>(bytes_.value());
  const double left = 1 - static_cast<double>(aside_) / whole;
  return static_cast<std::size_t>(share_ * left *
                                  static_cast<double>(countable_part(*bytes_, threads)));
}

std::size_t MemoryBudget::used() const {
  return std::max(memory_in_use(), baseline_ + apart_) - (baseline_ + apart_);
}

void MemoryBudget::require_room(std::string_view work, std::size_t more) const {
  if (!bytes_) return;
  // The rest is for lists of blocks, and for what a task takes before it next asks.
  const std::size_t room = countable_part(*bytes_ - *bytes_ / 16, 1);
  const std::size_t needed = aside_ + apart_ + used() + more;
  if (needed + idle_pool_bytes() > room) trim_pool(*bytes_ / 64);
  if (needed <= room) return;
  throw OutOfMemory(std::string(work) + " does not fit in max_memory, which is " +
                    std::to_string(*bytes_ / 1'000'000) + " MB: it needs more than " +
                    std::to_string(std::max(needed, *bytes_) / 1'000'000) + " MB");
}

}  // namespace paulium::engine
