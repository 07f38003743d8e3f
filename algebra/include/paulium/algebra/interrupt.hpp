#pragma once

#include <functional>

namespace paulium {

/// While it lives, long calls made on this thread run `check` on this thread, about once in each
/// `interval` of seconds. An exception from it ends the call. Hooks that were made before go on.
class InterruptHook {
 public:
  explicit InterruptHook(std::function<void()> check, double interval = 0.05);
  InterruptHook(const InterruptHook&) = delete;
  InterruptHook& operator=(const InterruptHook&) = delete;
  ~InterruptHook();

  /// Runs those of this thread's hooks that are due.
  static void poll();

 private:
  std::function<void()> check_;
  InterruptHook* outer_;
  double interval_;
  double due_;
};

}  // namespace paulium
