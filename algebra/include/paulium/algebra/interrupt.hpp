#pragma once

#include <functional>

namespace paulium {

/// While it lives, long calls made on this thread run `check` on this thread about twenty times a
/// second. An exception from it ends the call.
class InterruptHook {
 public:
  explicit InterruptHook(std::function<void()> check);
  InterruptHook(const InterruptHook&) = delete;
  InterruptHook& operator=(const InterruptHook&) = delete;
  ~InterruptHook();

  /// Runs this thread's hook, if it has one and it is due.
  static void poll();

 private:
  std::function<void()> check_;
  InterruptHook* outer_;
  double due_;
};

}  // namespace paulium
