#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <vector>

namespace paulium::transport {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// The poster's name for a message, handed back when it completes.
using Ticket = std::size_t;

enum class Number : std::uint8_t { int32, int64, uint64, float64 };

/// The mean of integers rounds toward zero. `bit_or` takes integers only.
enum class Reduction : std::uint8_t { sum, mean, min, max, bit_or };

/// One rank's end of a group: messages between pairs of ranks. Only one thread may be inside at a
/// time. Messages between two ranks with the same tag match in the order posted.
class Backend {
 public:
  struct Shape {
    int rank = 0;
    /// For each rank, a number that it shares with the other ranks on its host.
    std::vector<int> hosts;
    /// This rank's share of its host's cores.
    int cores = 1;
    std::size_t max_message_bytes = std::size_t{1} << 30;
  };

  explicit Backend(Shape shape) : shape_(std::move(shape)) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const Shape& shape() const { return shape_; }

  /// The last error that all ranks threw together.
  std::exception_ptr last_failure;

  /// A buffer of any length, cut into messages that fit. Returns how many it posted.
  std::size_t send(int peer, int tag, ConstBytes data, Ticket ticket);
  std::size_t receive(int peer, int tag, Bytes data, Ticket ticket);
  std::size_t messages_for(std::size_t bytes) const {
    return (bytes + shape_.max_message_bytes - 1) / shape_.max_message_bytes;
  }

  /// Replaces `completed` by the tickets of the messages that have completed, sends included.
  /// With `block`, waits for at least one. If it throws, no posted buffer is touched again.
  virtual void complete_some(bool block, std::vector<Ticket>& completed) = 0;

  /// Collective. Members get their end of the new group, ranked as listed; the others get null.
  virtual std::shared_ptr<Backend> subgroup(std::span<const int> members) = 0;

  /// The back end's own collectives, on at most max_message_bytes in all. Each returns false if
  /// there is none.
  virtual bool native_all_reduce(Bytes /*data*/, Number /*number*/, Reduction /*reduction*/) {
    return false;
  }
  virtual bool native_broadcast(Bytes /*data*/, int /*root*/) { return false; }
  virtual bool native_all_gather(ConstBytes /*mine*/, Bytes /*all*/) { return false; }
  virtual bool native_all_to_all(ConstBytes /*outgoing*/, Bytes /*incoming*/) { return false; }

 protected:
  virtual void post_send(int peer, int tag, ConstBytes data, Ticket ticket) = 0;
  virtual void post_receive(int peer, int tag, Bytes data, Ticket ticket) = 0;

 private:
  Shape shape_;
};

}  // namespace paulium::transport
