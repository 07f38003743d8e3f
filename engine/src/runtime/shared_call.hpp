#pragma once

#include <cstddef>
#include <exception>

#include "runtime/caller_mailbox.hpp"
#include "runtime/crew.hpp"

namespace paulium::engine {

/// Unwinds work after other work has failed.
struct Cancelled : std::exception {};

class CallGroup;

/// One of the calls that run `side_by_side`. The runs that its thread makes while it lives have no
/// threads of their own. They get the help of those that have no call left, or must wait.
class SharedCall {
 public:
  explicit SharedCall(CallGroup& group);
  SharedCall(const SharedCall&) = delete;
  SharedCall& operator=(const SharedCall&) = delete;
  ~SharedCall();

  /// This thread's, or null.
  static SharedCall* current();

  CallGroup& group() const { return group_; }
  std::size_t threads() const;
  CallerMailbox& mailbox() const;

  /// See `Crew::run`.
  void run(std::size_t workers, const Crew::Work& work);
  /// Throws Cancelled if another call has failed. While the group uses much memory, only one call
  /// has the turn to go on, and the threads of the others help it from here.
  void poll();
  void give_up_turn();

 private:
  CallGroup& group_;
  SharedCall* outer_;
};

}  // namespace paulium::engine
