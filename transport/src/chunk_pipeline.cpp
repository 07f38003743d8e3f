#include "paulium/transport/chunk_pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace paulium::transport {
namespace {

constexpr std::size_t kRoundsInFlight = 2;
/// One more than are in flight, so that threads can still be reading a finished round.
constexpr std::size_t kReceiveBuffers = kRoundsInFlight + 1;

using Direction = std::vector<ExchangePlan::Transfer> ExchangePlan::Chunk::*;

std::size_t round_count(const ExchangePlan& plan) {
  return (plan.chunks.size() + plan.chunks_per_round - 1) / plan.chunks_per_round;
}

std::size_t total_bytes(const std::vector<ExchangePlan::Transfer>& transfers) {
  std::size_t total = 0;
  for (const auto& transfer : transfers) total += transfer.bytes;
  return total;
}

/// The size of each of `count` buffers that the rounds take in turn.
std::vector<std::size_t> buffer_sizes(const ExchangePlan& plan, Direction direction,
                                      std::size_t count) {
  std::vector<std::size_t> sizes(count);
  std::size_t in_round = 0;
  for (std::size_t chunk = 0; chunk < plan.chunks.size(); ++chunk) {
    if (chunk % plan.chunks_per_round == 0) in_round = 0;
    in_round += total_bytes(plan.chunks[chunk].*direction);
    std::size_t& size = sizes[chunk / plan.chunks_per_round % count];
    size = std::max(size, in_round);
  }
  return sizes;
}

/// Takes those buffers from the front of `storage`, and returns each chunk's place in them.
std::vector<Bytes> place_chunks(const ExchangePlan& plan, Direction direction, std::size_t count,
                                Bytes& storage) {
  std::vector<Bytes> buffers;
  for (const std::size_t size : buffer_sizes(plan, direction, count)) {
    buffers.push_back(storage.first(size));
    storage = storage.subspan(size);
  }
  std::vector<Bytes> places;
  Bytes rest;
  for (std::size_t chunk = 0; chunk < plan.chunks.size(); ++chunk) {
    if (chunk % plan.chunks_per_round == 0) rest = buffers[chunk / plan.chunks_per_round % count];
    places.push_back(rest.first(total_bytes(plan.chunks[chunk].*direction)));
    rest = rest.subspan(places.back().size());
  }
  return places;
}

}  // namespace

std::size_t ExchangePlan::buffer_bytes() const {
  std::size_t total = 0;
  for (const std::size_t size : buffer_sizes(*this, &Chunk::sends, kRoundsInFlight)) total += size;
  for (const std::size_t size : buffer_sizes(*this, &Chunk::receives, kReceiveBuffers)) {
    total += size;
  }
  return total;
}

/// The right to be inside the back end. The mutex guards only the handing over.
class ChunkPipeline::DriverRole {
 public:
  DriverRole(ChunkPipeline& pipeline, std::unique_lock<std::mutex>& lock) : pipeline_(pipeline) {
    pipeline_.driven_ = true;
    lock.unlock();
  }
  DriverRole(const DriverRole&) = delete;
  DriverRole& operator=(const DriverRole&) = delete;
  ~DriverRole() {
    const std::lock_guard lock(pipeline_.mutex_);
    pipeline_.driven_ = false;
    pipeline_.changed_.notify_all();
  }

 private:
  ChunkPipeline& pipeline_;
};

ChunkPipeline::ChunkPipeline(Comm comm, ExchangePlan plan, Bytes storage, Packer pack)
    : comm_(std::move(comm)),
      plan_(std::move(plan)),
      pack_(std::move(pack)),
      missing_(plan_.chunks.size()),
      awaited_(plan_.chunks.size()),
      rounds_(round_count(plan_)) {
  if (storage.size() < plan_.buffer_bytes()) {
    throw std::invalid_argument("the pipeline's storage is smaller than its plan needs");
  }
  send_buffers_ = place_chunks(plan_, &ExchangePlan::Chunk::sends, kRoundsInFlight, storage);
  receive_buffers_ = place_chunks(plan_, &ExchangePlan::Chunk::receives, kReceiveBuffers, storage);
  for (std::size_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) {
    rounds_[chunk / plan_.chunks_per_round].readers += plan_.chunks[chunk].readers;
    for (const auto& transfer : plan_.chunks[chunk].receives) {
      missing_[chunk] += comm_.backend()->messages_for(transfer.bytes);
    }
  }
  comm_.check_others();
  post_due_rounds();
}

ChunkPipeline::~ChunkPipeline() {
  try {
    close();
  } catch (...) {
    // The group is broken and its back end has dropped the buffers. The next call says why.
  }
}

bool ChunkPipeline::buffer_is_free(std::size_t round) const {
  return closing_ || round < kReceiveBuffers || rounds_[round - kReceiveBuffers].readers == 0;
}

void ChunkPipeline::post_due_rounds() {
  while (posted_ < rounds_.size() && posted_ < wanted_ + kRoundsInFlight &&
         (posted_ < kRoundsInFlight || rounds_[posted_ - kRoundsInFlight].outstanding == 0) &&
         buffer_is_free(posted_)) {
    post_round(posted_++);
  }
}

void ChunkPipeline::post_round(std::size_t round) {
  const std::size_t first = round * plan_.chunks_per_round;
  const std::size_t end = std::min(first + plan_.chunks_per_round, plan_.chunks.size());
  const auto count = [&](std::size_t messages) {
    rounds_[round].outstanding += messages;
    outstanding_ += messages;
  };
  // Sends go first, so a rank that waits still serves its partners. A ticket is twice the chunk,
  // plus one for a receive.
  for (std::size_t chunk = first; chunk < end; ++chunk) {
    Bytes rest = send_buffers_[chunk];
    for (const auto& [peer, bytes] : plan_.chunks[chunk].sends) {
      pack_(chunk, peer, rest.first(bytes));
      count(comm_.backend()->send(peer, 0, rest.first(bytes), 2 * chunk));
      rest = rest.subspan(bytes);
    }
  }
  for (std::size_t chunk = first; chunk < end; ++chunk) {
    Bytes rest = receive_buffers_[chunk];
    for (const auto& [peer, bytes] : plan_.chunks[chunk].receives) {
      count(comm_.backend()->receive(peer, 0, rest.first(bytes), 2 * chunk + 1));
      rest = rest.subspan(bytes);
    }
  }
}

void ChunkPipeline::collect(bool block) {
  comm_.backend()->complete_some(block, completed_);
  for (const Ticket ticket : completed_) {
    const std::size_t chunk = ticket / 2;
    --outstanding_;
    --rounds_[chunk / plan_.chunks_per_round].outstanding;
    if (ticket % 2 == 1 && --missing_[chunk] == 0) wake_all();
  }
}

void ChunkPipeline::wake_all() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

template <class Done>
void ChunkPipeline::wait_until(Done done) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !driven_ || (!closing_ && done()); });
  if (!driven_) {
    const DriverRole role(*this, lock);
    for (post_due_rounds(); !done(); post_due_rounds()) {
      if (outstanding_ > 0) {
        collect(true);
      } else {
        // The next round needs a buffer that another thread is still reading.
        std::unique_lock idle(mutex_);
        changed_.wait(idle, [&] { return buffer_is_free(posted_); });
      }
    }
  }
}

ConstBytes ChunkPipeline::wait_chunk(std::size_t chunk) {
  const std::size_t round = chunk / plan_.chunks_per_round;
  std::size_t wanted = wanted_;
  while (wanted < round && !wanted_.compare_exchange_weak(wanted, round)) {
  }
  if (missing_[chunk] > 0) poll();
  if (missing_[chunk] > 0) {
    if (!awaited_[chunk].exchange(true)) awaited_bytes_ += receive_buffers_[chunk].size();
    const auto start = std::chrono::steady_clock::now();
    wait_until([&] { return missing_[chunk] == 0; });
    stalled_nanoseconds_ +=
        (std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(1);
  }
  return receive_buffers_[chunk];
}

void ChunkPipeline::release_chunk(std::size_t chunk) {
  if (--rounds_[chunk / plan_.chunks_per_round].readers == 0) wake_all();
}

void ChunkPipeline::poll() {
  std::unique_lock lock(mutex_);
  if (driven_) return;
  const DriverRole role(*this, lock);
  if (outstanding_ > 0) collect(false);
  post_due_rounds();
}

void ChunkPipeline::close() {
  closing_ = true;
  wanted_ = rounds_.size();
  wait_until([&] { return posted_ == rounds_.size() && outstanding_ == 0; });
}

}  // namespace paulium::transport
