#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>

#include <oneapi/tbb/spin_mutex.h>

namespace paulium::engine {

/// Returns once `done()`. It yields at first, and then sleeps between looks.
void wait_until(const std::function<bool()>& done);

/// Lets threads that must wait inside a task take part in another's work. TBB cannot give them any.
class Crew {
 public:
  using Work = std::function<void(std::size_t)>;

  /// Calls `work(0)`, while helpers may call it with the other numbers below `workers`. It must not
  /// throw, and each call must go on until nothing is left to start.
  void run(std::size_t workers, const Work& work, const void* owner = nullptr);

  /// Helps the owners that it `admits`.
  void help_until(
      const std::function<bool()>& done,
      const std::function<bool(const void*)>& admits = [](const void* /*owner*/) { return true; });
  /// For when helpers may admit an owner that they have passed over.
  void offer_again() { ++made_; }

 private:
  struct Offer {
    const Work& work;
    const void* owner;
    std::size_t workers;
    std::size_t taken = 1;
    std::atomic<std::size_t> helpers = 0;
  };

  void withdraw(Offer& offer);

  tbb::spin_mutex mutex_;
  std::vector<Offer*> offers_;
  /// Rises with each offer, so that helpers take the lock only when there is a new one.
  std::atomic<std::size_t> made_ = 0;
};

}  // namespace paulium::engine
