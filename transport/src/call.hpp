#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "paulium/transport/collectives.hpp"

namespace paulium::transport {

enum class Operation : std::uint8_t {
  barrier,
  broadcast,
  all_reduce,
  reduce_scatter,
  all_gather,
  all_gather_counts,
  all_to_all,
  all_to_all_counts,
  subgroup,
  leave,
};

/// What the ranks must agree on before data moves.
struct Intent {
  Operation operation = Operation::barrier;
  std::size_t length = 0;
  int root = 0;
  /// A digest of all other arguments that must match.
  std::uint64_t details = 0;
};

template <class... Values>
std::uint64_t digest(std::uint64_t hash, Values... values) {
  ((hash = (hash ^ hash >> 31 ^ static_cast<std::uint64_t>(values)) * 0x9E3779B97F4A7C15 + 1), ...);
  return hash;
}

/// One collective call: the agreement, then steps of messages, with their accounts.
class Call {
 public:
  /// Runs `prepare`, which checks arguments and allocates, and then agrees with the other ranks.
  /// Throws on every rank if they differ, or if one has failed here or since its last call.
  template <class Prepare>
  Call(const Comm& comm, const Intent& intent, Prepare prepare) : comm_(comm) {
    std::exception_ptr error;
    try {
      prepare();
    } catch (...) {
      error = std::current_exception();
    }
    agree(intent, error);
  }

  int rank() const { return comm_.rank(); }
  int size() const { return comm_.size(); }

  /// Each returns how many messages it posted.
  std::size_t send(int peer, ConstBytes data, int tag = 0);
  std::size_t receive(int peer, Bytes data, int tag = 0);
  /// Waits for some messages, and returns the tag of each.
  const std::vector<Ticket>& wait_some();
  /// Waits for all messages.
  void finish_step();
  void tree_broadcast(Bytes data, int root);

  /// Runs one of the back end's own collectives, if it has it and the data fit one message.
  template <class Native>
  bool run_native(std::size_t sent, std::size_t received, Native native) {
    const Stall stall(report_);
    if (size() == 1 || std::max(sent, received) > comm_.backend()->shape().max_message_bytes ||
        !native(*comm_.backend())) {
      return false;
    }
    report_ = {Algorithm::native, 1, sent, received, report_.stalled_seconds};
    return true;
  }

  Report& report() { return report_; }

 private:
  class Stall {
   public:
    explicit Stall(Report& report) : report_(report) {}
    Stall(const Stall&) = delete;
    Stall& operator=(const Stall&) = delete;
    ~Stall() {
      report_.stalled_seconds +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

   private:
    Report& report_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };
  using Header = std::array<std::int64_t, 9>;

  void agree(const Intent& intent, const std::exception_ptr& error);
  void take_maximum(Header& header);
  [[noreturn]] void throw_failure(int failed, const std::exception_ptr& error);
  [[noreturn]] void throw_mismatch(const Intent& intent);

  const Comm& comm_;
  Report report_;
  std::size_t outstanding_ = 0;
  std::vector<Ticket> completed_;
};

/// Throws std::invalid_argument unless a buffer has the length that the call implies.
void require_length(const char* buffer, std::size_t actual, std::size_t expected);
void require_rank(const Comm& comm, const char* role, int rank);

/// Allows an empty range, and a range onto itself.
void copy_bytes(ConstBytes from, Bytes to);

/// Keeps making the last call of a rank until all others make it too.
void leave(const Comm& comm);

}  // namespace paulium::transport
