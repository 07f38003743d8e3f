#include "paulium/algebra/interrupt.hpp"

#include <chrono>
#include <utility>

namespace paulium {
namespace {

thread_local InterruptHook* current_hook = nullptr;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

InterruptHook::InterruptHook(std::function<void()> check, double interval)
    : check_(std::move(check)),
      outer_(std::exchange(current_hook, this)),
      interval_(interval),
      due_(now() + interval) {}

InterruptHook::~InterruptHook() { current_hook = outer_; }

void InterruptHook::poll() {
  for (InterruptHook* hook = current_hook; hook != nullptr; hook = hook->outer_) {
    if (now() < hook->due_) continue;
    hook->check_();
    hook->due_ = now() + hook->interval_;
  }
}

}  // namespace paulium
