#include "runtime/shared_call.hpp"

#include <atomic>
#include <utility>

#include "paulium/engine/threads.hpp"
#include "runtime/run.hpp"
#include "storage/size_switches.hpp"

namespace paulium {
namespace engine {
namespace {

thread_local SharedCall* current_call = nullptr;

/// Those of one `side_by_side`.
struct CallList {
  std::size_t count;
  const std::function<void(std::size_t)>& call;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> finished = 0;
};

}  // namespace

/// What the calls of the outermost `side_by_side` share, also with those nested in them.
class CallGroup {
 public:
  explicit CallGroup(std::size_t threads) : threads_(threads) {}

  void run_outermost(Run& run, CallList& calls) {
    run.parallel(threads_, [&](std::size_t /*worker*/, std::size_t /*task*/) {
      take(calls);
      help_until_finished(calls, true);
    });
    if (first_error_) std::rethrow_exception(first_error_);
  }

  void run_nested(CallList& calls) {
    crew_.run(std::min(threads_, calls.count), [&](std::size_t worker) {
      take(calls);
      if (worker == 0) help_until_finished(calls, false);
    });
    if (failed_) throw Cancelled();
  }

 private:
  friend class SharedCall;

  void catching(const std::function<void()>& body) {
    try {
      body();
    } catch (...) {
      if (!failed_.exchange(true)) first_error_ = std::current_exception();
    }
  }

  void take(CallList& calls) {
    catching([&] {
      for (std::size_t k = 0; !failed_ && (k = calls.next++) < calls.count; ++calls.finished) {
        InterruptHook::poll();
        const SharedCall shared(*this);
        calls.call(k);
      }
    });
  }

  /// A thread that has a call under way starts none of another's, which would hold its own up.
  void help_until_finished(const CallList& calls, bool starts_calls) {
    catching([&] {
      crew_.help_until([&] { return attend(), failed_ || calls.finished == calls.count; },
                       [&](const void* call) { return starts_calls || call != nullptr; });
    });
  }

  /// For a thread that waits, in case it is the caller.
  void attend() {
    InterruptHook::poll();
    mailbox_.serve();
  }

  bool uses_much_memory() const {
    return memory_in_use() > baseline_ &&
           speed_switches.shared_call_bytes.reached_by((memory_in_use() - baseline_) / threads_);
  }

  std::size_t threads_;
  std::size_t baseline_ = memory_in_use();
  CallerMailbox mailbox_;
  /// The owner of a pass is its call. Nested calls are offered with none.
  Crew crew_;
  std::atomic<const SharedCall*> turn_ = nullptr;
  std::atomic<bool> failed_ = false;
  std::exception_ptr first_error_;
};

SharedCall::SharedCall(CallGroup& group)
    : group_(group), outer_(std::exchange(current_call, this)) {}

SharedCall::~SharedCall() {
  give_up_turn();
  current_call = outer_;
}

SharedCall* SharedCall::current() { return current_call; }
std::size_t SharedCall::threads() const { return group_.threads_; }
CallerMailbox& SharedCall::mailbox() const { return group_.mailbox_; }

void SharedCall::run(std::size_t workers, const Crew::Work& work) {
  // A user's callback within a pass may call the library. That must not wait for the turn, or give
  // it up, because other calls may lie below it on the stack.
  const auto outside_calls = [&](std::size_t worker) {
    SharedCall* const mine = std::exchange(current_call, nullptr);
    work(worker);
    current_call = mine;
  };
  group_.crew_.run(workers, std::ref(outside_calls), this);
}

void SharedCall::poll() {
  const auto may_go_on = [&] {
    if (group_.failed_) throw Cancelled();
    const SharedCall* turn = group_.turn_;
    if (turn == this || !group_.uses_much_memory()) return true;
    if (turn != nullptr || !group_.turn_.compare_exchange_strong(turn, this)) return false;
    return group_.crew_.offer_again(), true;
  };
  group_.mailbox_.serve();
  if (may_go_on()) return;
  group_.crew_.help_until(
      [&] { return group_.attend(), may_go_on(); },
      [&](const void* call) { return call != nullptr && call == group_.turn_; });
}

void SharedCall::give_up_turn() {
  if (group_.turn_ == this) group_.turn_ = nullptr;
}

}  // namespace engine

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& call,
                  const Options& options) {
  using namespace engine;
  if (count > 1 && options.comm.size() == 1 && options.checkpoint.empty() && !options.rule &&
      !options.max_memory && !options.check_only) {
    Run run({.threads = options.threads}, {});
    if (run.threads() > 1) {
      CallList calls{count, call};
      SharedCall* const outer = SharedCall::current();
      if (outer == nullptr) return CallGroup(run.threads()).run_outermost(run, calls);
      outer->give_up_turn();
      return outer->group().run_nested(calls);
    }
  }
  for (std::size_t k = 0; k < count; ++k) {
    InterruptHook::poll();
    call(k);
  }
}

}  // namespace paulium
