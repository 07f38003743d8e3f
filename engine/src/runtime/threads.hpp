#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "paulium/engine/options.hpp"

namespace paulium::engine {

/// By the option or by PAULIUM_THREADS. Throws BadArgument for a bad request.
std::optional<int> requested_threads(const Options& options);

/// The threads of one call on this rank: what it asked for, within what the program's own TBB
/// limits and the system allow.
class Threads {
 public:
  /// Throws std::invalid_argument for a bad request.
  explicit Threads(const Options& options);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  int count() const { return count_; }

  /// Calls `work(k)` for each k below `workers`, side by side. It must not throw. The calling
  /// thread takes 0, so it can finish alone and its interrupt hook keeps running.
  void run(std::size_t workers, const std::function<void(std::size_t)>& work);

 private:
  struct Arena;

  int count_;
  /// Only where the caller's arena is too small, or too large to start.
  std::unique_ptr<Arena> arena_;
};

}  // namespace paulium::engine
