// Ranks as threads of one process, for tests and for studying many ranks on one machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "paulium/transport/comm.hpp"

namespace paulium::transport {

/// A call that a rank makes into its back end.
struct LoopbackCall {
  enum class Kind : std::uint8_t { send, receive, wait, test };
  Kind kind;
  int rank;
  int peer = -1;
  std::size_t bytes = 0;
};

struct LoopbackOptions {
  /// With a seed, messages complete late and out of order.
  std::optional<std::uint64_t> shuffle_seed{};
  std::size_t max_message_bytes = std::size_t{1} << 30;
  /// 0 puts all ranks on one host.
  int ranks_per_host = 0;
  /// Runs inside every call, on the calling thread. An exception from it is a failure of the
  /// network: it breaks the group of that call, and no other.
  std::function<void(const LoopbackCall&)> observer{};
};

/// Runs `body` on `ranks` threads, each with its end of one group, and rethrows the error of the
/// lowest rank that threw. A rank that waits for one that has returned gets an error, not a hang.
/// So does a second thread that enters a rank's back end.
void run_loopback(int ranks, const std::function<void(const Comm&)>& body,
                  const LoopbackOptions& options = {});

}  // namespace paulium::transport
