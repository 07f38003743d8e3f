#include "runtime/crew.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

namespace paulium::engine {

void wait_until(const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  const auto awake_until = std::chrono::steady_clock::now() + 10ms;
  while (!done()) {
    if (std::chrono::steady_clock::now() < awake_until) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(100us);
    }
  }
}

void Crew::run(std::size_t workers, const Work& work, const void* owner) {
  if (workers <= 1) return work(0);
  Offer offer{work, owner, workers};
  {
    const std::lock_guard lock(mutex_);
    offers_.push_back(&offer);
    ++made_;
  }
  work(0);
  withdraw(offer);
  wait_until([&] { return offer.helpers == 0; });
}

void Crew::withdraw(Offer& offer) {
  const std::lock_guard lock(mutex_);
  std::erase(offers_, &offer);
}

void Crew::help_until(const std::function<bool()>& done,
                      const std::function<bool(const void*)>& admits) {
  for (std::size_t seen = 0;;) {
    bool finished = false;
    wait_until([&] { return (finished = done()) || made_ != seen; });
    if (finished) return;
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(offers_, [&](const Offer* offer) {
      return offer->taken < offer->workers && admits(offer->owner);
    });
    if (found == offers_.end()) {
      seen = made_;
      continue;
    }
    Offer& offer = **found;
    const std::size_t worker = offer.taken++;
    ++offer.helpers;
    lock.unlock();
    offer.work(worker);
    withdraw(offer);
    --offer.helpers;
  }
}

}  // namespace paulium::engine
