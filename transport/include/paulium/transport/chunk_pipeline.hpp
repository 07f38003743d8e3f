#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "paulium/transport/comm.hpp"

namespace paulium::transport {

/// One rank's part in phase two of an exchange, as fixed by phase one. All ranks have the same
/// number of chunks, and of chunks in a round.
struct ExchangePlan {
  struct Transfer {
    int peer;
    std::size_t bytes;
  };
  struct Chunk {
    /// What this rank adds to this chunk of other ranks.
    std::vector<Transfer> sends;
    /// What other ranks add to this rank's chunk.
    std::vector<Transfer> receives;
    /// How many calls of `release_chunk` free its buffer.
    std::size_t readers = 0;
  };
  std::vector<Chunk> chunks;
  std::size_t chunks_per_round = 1;

  /// The storage that a pipeline needs: a few rounds' worth, however many there are.
  std::size_t buffer_bytes() const;
};

/// Moves the bulk of an exchange while threads work on the chunks that have arrived.
///
/// There is no thread of its own. One waiter at a time holds the driver role and is the only
/// thread inside the back end; the others sleep until their chunk is complete or the role is free.
/// Any thread that waits or polls helps to pack the rounds that are due. Threads must ask for
/// chunks in rising order, and release one before they wait for the next.
class ChunkPipeline {
 public:
  /// Fills the message for `peer`'s `chunk` just before it is sent. Threads call it side by
  /// side. It must not throw.
  using Packer = std::function<void(std::size_t chunk, int peer, Bytes message)>;

  /// Runs the driver's work, and may time it.
  using Runner = std::function<void(const std::function<void()>& work)>;

  /// Collective. Once it returns, every rank is bound to complete every round.
  ChunkPipeline(Comm comm, ExchangePlan plan, Bytes storage, Packer pack, Runner run_driver = {});
  ChunkPipeline(const ChunkPipeline&) = delete;
  ChunkPipeline& operator=(const ChunkPipeline&) = delete;
  /// Closes, so that a rank that leaves by an exception still serves the others.
  ~ChunkPipeline();

  /// Returns the chunk's receives, back to back in the order of the plan.
  ConstBytes wait_chunk(std::size_t chunk);
  void release_chunk(std::size_t chunk);
  /// Makes what progress it can without waiting, if the role is free. Call it between tasks.
  void poll();
  /// The closing wait: completes every round. No chunk may be in use.
  void close();

  /// The time that threads have spent waiting for data, summed over threads.
  double stalled_seconds() const { return static_cast<double>(stalled_nanoseconds_) * 1e-9; }
  /// The size of the chunks that were not complete when a thread first asked.
  std::size_t awaited_bytes() const { return awaited_bytes_; }

 private:
  struct Message {
    std::size_t chunk;
    int peer;
    Bytes bytes;
  };
  struct Round {
    std::span<const Message> sends;
    std::size_t outstanding = 0;  // the driver's alone
    std::atomic<std::size_t> unpacked{0};
    std::atomic<std::size_t> readers{0};
  };

  template <class Done>
  void wait_until(Done done);
  template <class Work>
  void drive(std::unique_lock<std::mutex>& lock, Work work);
  bool is_due(std::size_t round) const;
  bool may_pack(std::size_t message) const;
  bool pack_due_messages();
  bool may_post() const;
  void post_round(std::size_t round);
  void advance(bool block);
  bool buffer_is_free(std::size_t round) const;
  void wake_all();

  Comm comm_;
  ExchangePlan plan_;
  Packer pack_;
  Runner run_driver_;
  std::vector<Message> sends_;
  std::vector<Bytes> receive_buffers_;
  std::vector<std::atomic<std::size_t>> missing_;
  std::vector<std::atomic<bool>> awaited_;
  std::vector<Round> rounds_;
  /// The latest round that a thread has asked for.
  std::atomic<std::size_t> wanted_{0};
  /// The messages that threads have begun to pack, and the leading rounds that are complete.
  std::atomic<std::size_t> claimed_{0};
  std::atomic<std::size_t> complete_{0};
  std::atomic<bool> closing_{false};
  std::atomic<std::size_t> stalled_nanoseconds_{0};
  std::atomic<std::size_t> awaited_bytes_{0};

  // The driver's alone.
  std::size_t posted_ = 0;
  std::size_t outstanding_ = 0;
  std::vector<Ticket> completed_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool driven_ = false;
  std::exception_ptr failure_;
};

}  // namespace paulium::transport
