#include "methods/surrogate/memory_limit.hpp"

#include <algorithm>
#include <string>

#include "paulium/transport/errors.hpp"
#include "storage/block_pool.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

std::size_t limit_for(std::size_t use) { return use + use / 3 + 4'000'000; }

}  // namespace

MemoryLimit::MemoryLimit(std::optional<std::size_t> bytes)
    : bytes_(bytes), before_(memory_in_use()) {}

std::size_t MemoryLimit::used() const { return std::max(memory_in_use(), before_) - before_; }

bool MemoryLimit::allows(std::size_t use) const { return !bytes_ || limit_for(use) <= *bytes_; }

void MemoryLimit::refuse(const char* size, std::size_t use) const {
  const auto megabytes = [](std::size_t bytes) {
    return std::to_string((bytes + 999'999) / 1'000'000) + " MB";
  };
  throw OutOfMemory("the recording would take " + std::string(size) + " " +
                    megabytes(limit_for(use)) + ", but max_memory is " +
                    megabytes(bytes_.value_or(0)) +
                    ": raise threshold, or lower max_weight or a surrogate's radius");
}

void MemoryLimit::check(std::size_t more) const {
  if (!bytes_) return;
  // The blocks of the log that were freed still hold their pages.
  trim_pool(*bytes_ / 16);
  const std::size_t now = used() + more;
  if (allows(now)) return;
  refuse(expected_ > now ? "up to about" : "more than", std::max(expected_, now));
}

}  // namespace paulium::engine
