// Collective operations. Before data moves, the ranks agree on the operation, its length and its
// root. A mismatch or a bad argument on one rank throws std::invalid_argument on all, leaves
// nothing queued, and leaves the group usable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "paulium/transport/comm.hpp"

namespace paulium::transport {

enum class Algorithm : std::uint8_t {
  automatic,
  /// MPI's own collective. Where there is none it means `automatic`.
  native,
  /// Every rank sends straight to every other.
  direct,
  /// Pieces go round a ring, pipelined in chunks.
  ring,
  /// Within each host, then across hosts.
  hierarchical,
  /// The number of ranks that have the data doubles at each step.
  tree,
};

std::string_view algorithm_name(Algorithm algorithm);

/// What one call did on this rank. The agreement counts in `stalled_seconds` alone. For a native
/// collective, the steps are 1 and the bytes are those of the caller's buffers.
struct Report {
  Algorithm algorithm = Algorithm::direct;
  std::size_t steps = 0;
  std::size_t bytes_sent = 0;
  std::size_t bytes_received = 0;
  double stalled_seconds = 0;
};

struct ReduceOptions {
  Algorithm algorithm = Algorithm::automatic;
  /// The largest message on a ring.
  std::size_t chunk_bytes = std::size_t{256} << 10;
  /// Rings that run at once, in alternating directions.
  int channels = 1;
  /// Chunks in flight on each channel.
  int buffers = 2;
};

/// In `send_receive`, no partner.
inline constexpr int kNobody = -1;

Report barrier(const Comm& comm);
Report broadcast(const Comm& comm, Bytes data, int root, Algorithm algorithm = {});
/// `all` gets each rank's bytes in rank order.
Report all_gather(const Comm& comm, ConstBytes mine, Bytes all, Algorithm algorithm = {});
/// The same with `counts[r]` bytes from rank r.
Report all_gather(const Comm& comm, ConstBytes mine, Bytes all,
                  std::span<const std::size_t> counts);
/// Part r of `outgoing` goes to rank r, and part r of `incoming` comes from it.
Report all_to_all(const Comm& comm, ConstBytes outgoing, Bytes incoming, Algorithm algorithm = {});
/// The same with a count of bytes for each part.
Report all_to_all(const Comm& comm, ConstBytes outgoing, std::span<const std::size_t> send_counts,
                  Bytes incoming, std::span<const std::size_t> receive_counts);
/// Collective, so that a message that nobody expects is an error and not a hang.
Report send_receive(const Comm& comm, ConstBytes outgoing, int to, Bytes incoming, int from);

/// Every rank gets the same bits. `in` may be `out` itself.
Report all_reduce(const Comm& comm, ConstBytes in, Bytes out, Number number, Reduction reduction,
                  const ReduceOptions& options = {});
/// Rank r gets part r of the reduction. `in` is `size()` times as long as `out`.
Report reduce_scatter(const Comm& comm, ConstBytes in, Bytes out, Number number,
                      Reduction reduction);

template <class T>
constexpr Number number_of() {
  if constexpr (std::is_same_v<T, double>) {
    return Number::float64;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return Number::int32;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) == 8, "use a double, int32, int64 or uint64");
    return std::is_signed_v<T> ? Number::int64 : Number::uint64;
  }
}

template <class Range>
ConstBytes bytes_of(const Range& range) {
  return std::as_bytes(std::span(range));
}
template <class Range>
Bytes writable_bytes_of(Range& range) {
  return std::as_writable_bytes(std::span(range));
}

template <class In, class Out>
Report all_reduce(const Comm& comm, const In& in, Out& out, Reduction reduction,
                  const ReduceOptions& options = {}) {
  static_assert(std::is_same_v<typename In::value_type, typename Out::value_type>);
  return all_reduce(comm, bytes_of(in), writable_bytes_of(out),
                    number_of<typename Out::value_type>(), reduction, options);
}

/// In place.
template <class Range>
Report all_reduce(const Comm& comm, Range& data, Reduction reduction,
                  const ReduceOptions& options = {}) {
  return all_reduce(comm, data, data, reduction, options);
}

template <class In, class Out>
Report reduce_scatter(const Comm& comm, const In& in, Out& out, Reduction reduction) {
  static_assert(std::is_same_v<typename In::value_type, typename Out::value_type>);
  return reduce_scatter(comm, bytes_of(in), writable_bytes_of(out),
                        number_of<typename Out::value_type>(), reduction);
}

/// The reduction of one number.
template <class T>
T reduced(const Comm& comm, T value, Reduction reduction) {
  std::span<T> data(&value, 1);
  all_reduce(comm, data, reduction);
  return value;
}

/// Every rank's values, in rank order, whatever their counts.
template <class Range>
auto gathered(const Comm& comm, const Range& mine) {
  using T = typename Range::value_type;
  const std::size_t bytes = bytes_of(mine).size();
  std::vector<std::size_t> counts(comm.size());
  all_gather(comm, std::as_bytes(std::span(&bytes, 1)), writable_bytes_of(counts));
  std::size_t total = 0;
  for (const std::size_t count : counts) total += count;
  std::vector<T> all(total / sizeof(T));
  all_gather(comm, bytes_of(mine), writable_bytes_of(all), counts);
  return all;
}

/// Gives every rank the root's string or vector, whatever its length.
template <class Container>
void broadcast_resized(const Comm& comm, Container& data, int root) {
  std::size_t size = data.size();
  broadcast(comm, std::as_writable_bytes(std::span(&size, 1)), root);
  data.resize(size);
  broadcast(comm, writable_bytes_of(data), root);
}

}  // namespace paulium::transport
