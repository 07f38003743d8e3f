#include "paulium/transport/chunk_pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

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

ChunkPipeline::ChunkPipeline(Comm comm, ExchangePlan plan, Bytes storage, Packer pack,
                             Runner run_driver)
    : comm_(std::move(comm)),
      plan_(std::move(plan)),
      pack_(std::move(pack)),
      run_driver_(std::move(run_driver)),
      missing_(plan_.chunks.size()),
      awaited_(plan_.chunks.size()),
      rounds_(round_count(plan_)) {
  if (storage.size() < plan_.buffer_bytes()) {
    throw std::invalid_argument("the pipeline's storage is smaller than its plan needs");
  }
  const auto send_buffers =
      place_chunks(plan_, &ExchangePlan::Chunk::sends, kRoundsInFlight, storage);
  receive_buffers_ = place_chunks(plan_, &ExchangePlan::Chunk::receives, kReceiveBuffers, storage);
  for (std::size_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) {
    Round& round = rounds_[chunk / plan_.chunks_per_round];
    round.readers += plan_.chunks[chunk].readers;
    round.unpacked += plan_.chunks[chunk].sends.size();
    Bytes rest = send_buffers[chunk];
    for (const auto& [peer, bytes] : plan_.chunks[chunk].sends) {
      sends_.push_back({chunk, peer, rest.first(bytes)});
      rest = rest.subspan(bytes);
    }
    for (const auto& transfer : plan_.chunks[chunk].receives) {
      missing_[chunk] += comm_.backend()->messages_for(transfer.bytes);
    }
  }
  std::span<const Message> rest = sends_;
  for (Round& round : rounds_) {
    round.sends = rest.first(round.unpacked);
    rest = rest.subspan(round.unpacked);
  }
  comm_.check_others();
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

/// Whether it is needed soon, and its buffer for sends is free.
bool ChunkPipeline::is_due(std::size_t round) const {
  return round < std::min<std::size_t>(wanted_, complete_) + kRoundsInFlight;
}

bool ChunkPipeline::may_pack(std::size_t message) const {
  return message < sends_.size() && is_due(sends_[message].chunk / plan_.chunks_per_round);
}

/// Returns whether it finished a round.
bool ChunkPipeline::pack_due_messages() {
  for (std::size_t next = claimed_; may_pack(next); next = claimed_) {
    if (!claimed_.compare_exchange_weak(next, next + 1)) continue;
    const auto& [chunk, peer, bytes] = sends_[next];
    pack_(chunk, peer, bytes);
    if (--rounds_[chunk / plan_.chunks_per_round].unpacked == 0) return wake_all(), true;
  }
  return false;
}

bool ChunkPipeline::may_post() const {
  return posted_ < rounds_.size() && is_due(posted_) && rounds_[posted_].unpacked == 0 &&
         buffer_is_free(posted_);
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
  for (const auto& [chunk, peer, bytes] : rounds_[round].sends)
    count(comm_.backend()->send(peer, 0, bytes, 2 * chunk));
  for (std::size_t chunk = first; chunk < end; ++chunk) {
    Bytes rest = receive_buffers_[chunk];
    for (const auto& [peer, bytes] : plan_.chunks[chunk].receives) {
      count(comm_.backend()->receive(peer, 0, rest.first(bytes), 2 * chunk + 1));
      rest = rest.subspan(bytes);
    }
  }
}

/// The driver's work. It blocks only if there is nothing to post.
void ChunkPipeline::advance(bool block) {
  bool changed = false;
  if (outstanding_ > 0) {
    comm_.backend()->complete_some(block && !may_post(), completed_);
    for (const Ticket ticket : completed_) {
      const std::size_t chunk = ticket / 2;
      --outstanding_;
      --rounds_[chunk / plan_.chunks_per_round].outstanding;
      changed |= ticket % 2 == 1 && --missing_[chunk] == 0;
    }
  }
  while (true) {
    for (; complete_ < posted_ && rounds_[complete_].outstanding == 0; changed = true) ++complete_;
    if (std::exchange(changed, false)) wake_all();
    if (!may_post()) return;
    post_round(posted_++);
  }
}

void ChunkPipeline::wake_all() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

/// Takes the driver role, which must be free. The mutex guards only the handing over.
template <class Work>
void ChunkPipeline::drive(std::unique_lock<std::mutex>& lock, Work work) {
  if (failure_) std::rethrow_exception(failure_);
  driven_ = true;
  lock.unlock();
  std::exception_ptr failure;
  try {
    run_driver_ ? run_driver_(std::ref(work)) : work();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  driven_ = false;
  failure_ = failure;
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

template <class Done>
void ChunkPipeline::wait_until(Done done) {
  const auto has_work = [&] { return outstanding_ > 0 || may_post(); };
  while (!done()) {
    pack_due_messages();
    std::unique_lock lock(mutex_);
    const auto may_drive = [&] { return !driven_ && (failure_ || has_work()); };
    changed_.wait(lock, [&] { return done() || may_pack(claimed_) || may_drive(); });
    if (done() || !may_drive()) continue;
    drive(lock, [&] {
      do {
        advance(!may_pack(claimed_));
      } while (!done() && has_work() && !may_pack(claimed_));
    });
  }
}

ConstBytes ChunkPipeline::wait_chunk(std::size_t chunk) {
  const std::size_t round = chunk / plan_.chunks_per_round;
  std::size_t wanted = wanted_;
  while (wanted < round && !wanted_.compare_exchange_weak(wanted, round)) {
  }
  if (wanted < round) wake_all();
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
  do {
    std::unique_lock lock(mutex_);
    if (!driven_) drive(lock, [&] { advance(false); });
  } while (pack_due_messages());
}

void ChunkPipeline::close() {
  closing_ = true;
  wanted_ = rounds_.size();
  wait_until([&] { return complete_ == rounds_.size(); });
}

}  // namespace paulium::transport
