#pragma once

#include <cstddef>
#include <optional>

namespace paulium::engine {

/// `max_memory` for a recording, which drops nothing for it. A share of it is held back for tables
/// that grow between two checks.
class MemoryLimit {
 public:
  explicit MemoryLimit(std::optional<std::size_t> bytes);

  std::size_t used() const;
  bool allows(std::size_t use) const;
  /// Throws OutOfMemory, with the limit that would allow this use. `size` is "up to about" or "more
  /// than".
  [[noreturn]] void refuse(const char* size, std::size_t use) const;
  /// Refuses if this many more bytes would pass the limit.
  void check(std::size_t more = 0) const;
  /// The use that `check` then reports.
  void expect(std::size_t use) { expected_ = use; }

 private:
  std::optional<std::size_t> bytes_;
  std::size_t before_;
  std::size_t expected_ = 0;
};

}  // namespace paulium::engine
