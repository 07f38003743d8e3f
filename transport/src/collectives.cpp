// The collectives that move bytes without reading them.
#include "paulium/transport/collectives.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include "call.hpp"

namespace paulium::transport {
namespace {

using Counts = std::span<const std::size_t>;

/// Where each rank's part lies in a buffer.
class Parts {
 public:
  Parts() = default;
  Parts(const Comm& comm, const char* buffer, std::size_t bytes, Counts counts)
      : starts_(counts.size() + 1) {
    require_length("the list of counts", counts.size(), comm.size());
    std::partial_sum(counts.begin(), counts.end(), starts_.begin() + 1);
    if (!std::is_sorted(starts_.begin(), starts_.end())) {
      throw std::invalid_argument("the counts overflow");
    }
    require_length(buffer, bytes, starts_.back());
  }
  Parts(const Comm& comm, const char* buffer, std::size_t bytes, std::size_t each)
      : Parts(comm, buffer, bytes, std::vector<std::size_t>(comm.size(), each)) {}

  template <class Span>
  Span of(Span buffer, int rank) const {
    return buffer.subspan(starts_[rank], starts_[rank + 1] - starts_[rank]);
  }

 private:
  std::vector<std::size_t> starts_;
};

/// Sends go first, so that a rank that waits still serves its partners.
template <class Outgoing>
Report exchange_directly(Call& call, Outgoing outgoing_for, Bytes incoming, const Parts& parts) {
  for (int k = 1; k < call.size(); ++k) {
    const int peer = (call.rank() + k) % call.size();
    call.send(peer, outgoing_for(peer));
  }
  for (int k = 1; k < call.size(); ++k) {
    const int peer = (call.rank() - k + call.size()) % call.size();
    call.receive(peer, parts.of(incoming, peer));
  }
  copy_bytes(outgoing_for(call.rank()), parts.of(incoming, call.rank()));
  call.finish_step();
  return call.report();
}

void require_algorithm(Algorithm asked, Algorithm own) {
  if (asked == Algorithm::automatic || asked == Algorithm::native || asked == own) return;
  throw std::invalid_argument("this collective has no " + std::string(algorithm_name(asked)) +
                              " algorithm");
}

void require_apart(ConstBytes outgoing, ConstBytes incoming) {
  const std::less<> before;
  if (!outgoing.empty() && !incoming.empty() &&
      before(outgoing.data(), incoming.data() + incoming.size()) &&
      before(incoming.data(), outgoing.data() + outgoing.size())) {
    throw std::invalid_argument("the outgoing and incoming buffers overlap");
  }
}

}  // namespace

std::string_view algorithm_name(Algorithm algorithm) {
  constexpr std::array kNames = {"automatic", "native", "direct", "ring", "hierarchical", "tree"};
  return kNames.at(static_cast<std::size_t>(algorithm));
}

Report barrier(const Comm& comm) {
  // The agreement is itself a barrier.
  Call call(comm, {Operation::barrier}, [] {});
  call.report().algorithm = Algorithm::tree;
  return call.report();
}

Report broadcast(const Comm& comm, Bytes data, int root, Algorithm algorithm) {
  Call call(comm, {Operation::broadcast, data.size(), root, digest(0, algorithm)}, [&] {
    require_rank(comm, "root", root);
    require_algorithm(algorithm, Algorithm::tree);
  });
  const bool sends = call.rank() == root;
  if (algorithm == Algorithm::tree ||
      !call.run_native(sends ? data.size() : 0, sends ? 0 : data.size(),
                       [&](Backend& backend) { return backend.native_broadcast(data, root); })) {
    call.report().algorithm = Algorithm::tree;
    call.tree_broadcast(data, root);
  }
  return call.report();
}

Report all_gather(const Comm& comm, ConstBytes mine, Bytes all, Algorithm algorithm) {
  Parts parts;
  Call call(comm, {Operation::all_gather, mine.size(), 0, digest(0, algorithm)}, [&] {
    require_algorithm(algorithm, Algorithm::direct);
    require_apart(mine, all);
    parts = Parts(comm, "the result", all.size(), mine.size());
  });
  if (algorithm != Algorithm::direct &&
      call.run_native(mine.size(), all.size(),
                      [&](Backend& backend) { return backend.native_all_gather(mine, all); })) {
    return call.report();
  }
  return exchange_directly(
      call, [&](int /*peer*/) { return mine; }, all, parts);
}

Report all_gather(const Comm& comm, ConstBytes mine, Bytes all, Counts counts) {
  Intent intent{Operation::all_gather_counts, all.size()};
  for (const std::size_t count : counts) intent.details = digest(intent.details, count);
  Parts parts;
  Call call(comm, intent, [&] {
    require_apart(mine, all);
    parts = Parts(comm, "the result", all.size(), counts);
    require_length("this rank's part", mine.size(), counts[comm.rank()]);
  });
  return exchange_directly(
      call, [&](int /*peer*/) { return mine; }, all, parts);
}

Report all_to_all(const Comm& comm, ConstBytes outgoing, Bytes incoming, Algorithm algorithm) {
  Parts parts;
  Call call(comm, {Operation::all_to_all, outgoing.size(), 0, digest(0, algorithm)}, [&] {
    require_algorithm(algorithm, Algorithm::direct);
    require_apart(outgoing, incoming);
    require_length("the incoming buffer", incoming.size(), outgoing.size());
    parts = Parts(comm, "the outgoing buffer", outgoing.size(), outgoing.size() / comm.size());
  });
  if (algorithm != Algorithm::direct &&
      call.run_native(outgoing.size(), incoming.size(), [&](Backend& backend) {
        return backend.native_all_to_all(outgoing, incoming);
      })) {
    return call.report();
  }
  return exchange_directly(
      call, [&](int peer) { return parts.of(outgoing, peer); }, incoming, parts);
}

Report all_to_all(const Comm& comm, ConstBytes outgoing, Counts send_counts, Bytes incoming,
                  Counts receive_counts) {
  const Intent intent{Operation::all_to_all_counts};
  Parts sends;
  Parts receives;
  std::vector<std::size_t> promised;
  const Call arguments(comm, intent, [&] {
    require_apart(outgoing, incoming);
    sends = Parts(comm, "the outgoing buffer", outgoing.size(), send_counts);
    receives = Parts(comm, "the incoming buffer", incoming.size(), receive_counts);
    promised.resize(comm.size());
  });
  const Report counting = all_to_all(comm, bytes_of(send_counts), writable_bytes_of(promised));
  Call call(comm, intent, [&] {
    const auto [sent, expected] =
        std::mismatch(promised.begin(), promised.end(), receive_counts.begin());
    if (sent == promised.end()) return;
    throw std::invalid_argument("wrong length: rank " + std::to_string(sent - promised.begin()) +
                                " sends " + std::to_string(*sent) + " bytes, but " +
                                std::to_string(*expected) + " are expected");
  });
  call.report().stalled_seconds += counting.stalled_seconds;
  return exchange_directly(
      call, [&](int peer) { return sends.of(outgoing, peer); }, incoming, receives);
}

Report send_receive(const Comm& comm, ConstBytes outgoing, int to, Bytes incoming, int from) {
  std::vector<std::size_t> send_counts;
  std::vector<std::size_t> receive_counts;
  const auto only = [&](const char* role, int peer, std::size_t bytes) {
    std::vector<std::size_t> counts(comm.size());
    if (peer == kNobody) return counts;
    require_rank(comm, role, peer);
    counts[peer] = bytes;
    return counts;
  };
  const Call arguments(comm, {Operation::all_to_all_counts, 0, 0, 1}, [&] {
    send_counts = only("destination", to, outgoing.size());
    receive_counts = only("source", from, incoming.size());
  });
  return all_to_all(comm, outgoing, send_counts, incoming, receive_counts);
}

}  // namespace paulium::transport
