#include "paulium/algebra/interrupt.hpp"

#include <chrono>
#include <utility>

namespace paulium {
namespace {

constexpr double kHookInterval = 0.05;

thread_local InterruptHook* current_hook = nullptr;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

InterruptHook::InterruptHook(std::function<void()> check)
    : check_(std::move(check)),
      outer_(std::exchange(current_hook, this)),
      due_(now() + kHookInterval) {}

InterruptHook::~InterruptHook() { current_hook = outer_; }

void InterruptHook::poll() {
  if (current_hook == nullptr || now() < current_hook->due_) return;
  current_hook->check_();
  current_hook->due_ = now() + kHookInterval;
}

}  // namespace paulium
