// Records processor time within `traced`. Elsewhere these do nothing.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paulium::engine {

struct Trace;
class TracedPass;

/// While it lives, the thread's processor time counts for it, and not for the work around it.
class TracedWork {
 public:
  enum class Kind : std::uint8_t {
    /// Of the calling thread, between passes.
    serial,
    task,
    /// Filling a message.
    pack,
    /// In the driver role: posting messages, and moving them.
    drive,
    /// Falling asleep and waking, while a chunk has not arrived.
    wait,
    /// Reading a chunk, until it is released.
    unpack,
  };

  /// Part of what this thread is doing.
  explicit TracedWork(Kind kind, std::size_t round = 0);
  /// A task, on any thread.
  TracedWork(const TracedPass& pass, std::size_t task);
  /// All that the calling thread does.
  explicit TracedWork(Trace& trace);
  TracedWork(const TracedWork&) = delete;
  TracedWork& operator=(const TracedWork&) = delete;
  ~TracedWork() {
    if (trace_ != nullptr) end();
  }

 private:
  friend class TracedPass;
  void begin();
  void end();
  void record(double now);

  Trace* trace_;
  Kind kind_;
  std::size_t task_ = 0;
  std::size_t round_ = 0;
  TracedWork* outer_ = nullptr;
  /// The thread's clock at the start, plus the time of inner work.
  double start_ = 0;
  double entered_ = 0;
};

/// While it lives, the calling thread does no serial work.
class TracedPass {
 public:
  TracedPass();
  TracedPass(const TracedPass&) = delete;
  TracedPass& operator=(const TracedPass&) = delete;
  ~TracedPass();

 private:
  friend class TracedWork;
  /// Null within another pass, or outside `traced`.
  TracedWork* serial_ = nullptr;
};

}  // namespace paulium::engine
