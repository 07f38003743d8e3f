#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace paulium::engine {

/// Brings reports of progress to the thread that made it, which alone may run the user's function.
class CallerMailbox {
 public:
  /// On another thread, it is left out unless the caller has been silent for a while, and soon
  /// comes to `serve`.
  void report(const std::function<void()>& call);
  /// On the caller's thread, runs a report that waits. Its exception goes to the caller.
  void serve();

 private:
  using Clock = std::chrono::steady_clock;
  void run(const std::function<void()>& call);

  std::thread::id caller_ = std::this_thread::get_id();
  /// The caller's alone.
  bool is_reporting_ = false;
  std::atomic<Clock::time_point> silent_from_{};
  /// Held by the thread that waits, until the caller has run its report or it gives up.
  std::atomic<bool> in_use_ = false;
  std::atomic<const std::function<void()>*> waiting_ = nullptr;
  std::atomic<bool> served_ = false;
};

}  // namespace paulium::engine
