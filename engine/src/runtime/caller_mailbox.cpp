#include "runtime/caller_mailbox.hpp"

#include <exception>
#include <utility>

#include "runtime/crew.hpp"

namespace paulium::engine {

void CallerMailbox::run(const std::function<void()>& call) {
  std::exception_ptr error;
  const bool was_reporting = std::exchange(is_reporting_, true);
  try {
    call();
  } catch (...) {
    error = std::current_exception();
  }
  is_reporting_ = was_reporting;
  silent_from_ = Clock::now();
  if (error) std::rethrow_exception(error);
}

void CallerMailbox::report(const std::function<void()>& call) {
  using namespace std::chrono_literals;
  if (std::this_thread::get_id() == caller_) return run(call);
  const auto now = Clock::now();
  if (now < silent_from_.load() + 100ms || in_use_.exchange(true)) return;
  served_ = false;
  waiting_ = &call;
  wait_until([&] { return served_ || (Clock::now() > now + 10ms && waiting_.exchange(nullptr)); });
  silent_from_ = Clock::now();
  in_use_ = false;
}

void CallerMailbox::serve() {
  if (waiting_ == nullptr || std::this_thread::get_id() != caller_ || is_reporting_) return;
  const std::function<void()>* const call = waiting_.exchange(nullptr);
  if (call == nullptr) return;
  try {
    run(*call);
  } catch (...) {
    served_ = true;
    throw;
  }
  served_ = true;
}

}  // namespace paulium::engine
