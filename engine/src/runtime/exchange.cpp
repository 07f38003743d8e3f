#include "runtime/exchange.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "paulium/transport/chunk_pipeline.hpp"
#include "runtime/itinerary.hpp"
#include "runtime/trace.hpp"

namespace paulium::engine {
namespace {

using Kind = TracedWork::Kind;

/// Hands out bins to threads, and starts to read what the next ones have on disk.
class BinQueue {
 public:
  BinQueue(Run& run, Bins& bins, std::span<const std::size_t> order)
      : bins_(bins), order_(order), lead_(run.spill() != nullptr ? 2 * run.threads() : 0) {}

  Blocks take(std::size_t k) {
    if (lead_ == 0) return bins_.take(order_[k]);
    const std::lock_guard lock(mutex_);
    for (; expected_ < std::min(k + lead_ + 1, order_.size()); ++expected_)
      bins_.expect(order_[expected_]);
    return bins_.take(order_[k]);
  }

  /// For a bin outside its order.
  Blocks take(std::size_t bin, std::span<const std::size_t> next) {
    if (lead_ == 0) return bins_.take(bin);
    const std::lock_guard lock(mutex_);
    for (const std::size_t later : next) bins_.expect(later);
    return bins_.take(bin);
  }

 private:
  Bins& bins_;
  std::span<const std::size_t> order_;
  std::size_t lead_;
  std::mutex mutex_;
  std::size_t expected_ = 0;
};

/// This rank's view of one exchange.
class Delivery {
 public:
  /// Phase one: tells each owner how many rows of each of its bins this rank holds.
  Delivery(Run& run, Team team, Bins& bins, const BinSizes& sizes)
      : team_(team),
        rank_(team.member),
        ranks_(team.size),
        bins_(bins),
        itinerary_(run, sizes, ranks_, bins.shape().bytes()),
        mine_(itinerary_.owned[rank_]),
        queue_(run, bins, mine_),
        offsets_(ranks_ * mine_.size()),
        chunk_of_(mine_.size()) {
    std::vector<std::vector<std::size_t>> counts = itinerary_.owned;
    for (auto& theirs : counts) {
      for (std::size_t& bin : theirs) bin = bins.rows_in(bin);
    }
    const std::vector<std::span<const std::size_t>> outgoing(counts.begin(), counts.end());
    incoming_ = swap_counts(run.comm(), team, outgoing, mine_.size());
  }

  transport::ExchangePlan plan(Stats& stats) {
    transport::ExchangePlan plan{{itinerary_.chunks, transport::ExchangePlan::Chunk{}},
                                 itinerary_.chunks_per_round};
    const std::size_t row_bytes = bins_.shape().bytes();
    stats.imbalance = itinerary_.imbalance;
    if (itinerary_.is_weighty)
      stats.worst_imbalance = std::max(stats.worst_imbalance, stats.imbalance);
    for (std::size_t c = 0; c < itinerary_.chunks; ++c) {
      auto& chunk = plan.chunks[c];
      const std::size_t first = itinerary_.first_of_chunk[rank_][c];
      chunk.readers = itinerary_.bins_in(rank_, c).size();
      std::fill_n(chunk_of_.begin() + static_cast<std::ptrdiff_t>(first), chunk.readers, c);
      std::size_t received = 0;
      for (int distance = 1; distance < ranks_; ++distance) {
        const int peer = (rank_ + distance) % ranks_;
        std::size_t sent = 0;
        for (const std::size_t bin : itinerary_.bins_in(peer, c)) {
          sent += bins_.rows_in(bin) * row_bytes;
        }
        if (sent > 0) chunk.sends.push_back({team_.rank_of(peer), sent});
        stats.bytes_sent += sent;
        stats.messages_sent += sent > 0 ? 1 : 0;

        const std::size_t start = received;
        for (std::size_t k = first; k < first + chunk.readers; ++k) {
          offsets_[entry(peer, k)] = received;
          received += incoming_[entry(peer, k)] * row_bytes;
        }
        if (received > start) chunk.receives.push_back({team_.rank_of(peer), received - start});
      }
    }
    return plan;
  }

  /// Frees the blocks as it copies them, so that the loop can write into them.
  void pack(std::size_t chunk, int rank, transport::Bytes message) {
    const int peer = (rank - team_.first) / team_.stride;
    auto* next = reinterpret_cast<Word*>(message.data());
    const TracedWork traced(Kind::pack, round_of(chunk));
    auto after = itinerary_.bins_after(peer, chunk);
    for (const std::size_t bin : itinerary_.bins_in(peer, chunk)) {
      for (Block& block : queue_.take(bin, std::exchange(after, {}))) {
        const std::span room(next, block.rows() * bins_.shape().stride());
        try {
          block.span().copy_to(room);
        } catch (...) {
          // The peers wait for the message. This rank's error ends the call on all of them.
          std::fill(room.begin(), room.end(), 0);
          if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
        next += room.size();
        block.forget();
      }
    }
  }

  /// Throws what `pack` could not.
  void check() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::size_t bin_count() const { return mine_.size(); }
  std::size_t chunk_of(std::size_t k) const { return chunk_of_[k]; }
  std::size_t round_of(std::size_t chunk) const { return chunk / itinerary_.chunks_per_round; }

  ArrivedBin assemble(std::size_t k, transport::ConstBytes chunk) {
    ArrivedBin bin{queue_.take(k)};
    for (int peer = 0; peer < ranks_; ++peer) {
      const std::size_t rows = incoming_[entry(peer, k)];
      if (peer == rank_ || rows == 0) continue;
      bin.received.push_back(
          {reinterpret_cast<const Word*>(&chunk[offsets_[entry(peer, k)]]), rows});
    }
    return bin;
  }

 private:
  std::size_t entry(int peer, std::size_t k) const { return peer * mine_.size() + k; }

  Team team_;
  /// Places in the team, as peers are.
  int rank_;
  int ranks_;
  Bins& bins_;
  Itinerary itinerary_;
  const std::vector<std::size_t>& mine_;
  BinQueue queue_;
  /// For each sender and each of this rank's bins: the rows, and where they land in their chunk.
  std::vector<std::size_t> incoming_;
  std::vector<std::size_t> offsets_;
  std::vector<std::size_t> chunk_of_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

/// Releases a chunk however its task ends, because a later round waits for its buffer.
class ChunkReader {
 public:
  ChunkReader(transport::ChunkPipeline& pipeline, std::size_t chunk)
      : pipeline_(&pipeline), chunk_(chunk) {}
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;
  ~ChunkReader() { release(); }

  transport::ConstBytes wait(std::size_t round) {
    traced_.emplace(Kind::wait, round);
    const transport::ConstBytes bytes = pipeline_->wait_chunk(chunk_);
    // Large messages move only while someone is inside MPI.
    pipeline_->poll();
    traced_.emplace(Kind::unpack, round);
    return bytes;
  }

  void release() {
    traced_.reset();
    if (pipeline_ != nullptr) std::exchange(pipeline_, nullptr)->release_chunk(chunk_);
  }

 private:
  transport::ChunkPipeline* pipeline_;
  std::size_t chunk_;
  std::optional<TracedWork> traced_;
};

}  // namespace

void ArrivedBin::copy_received(RowShape shape) {
  Terms copy{shape};
  for (const RowSpan rows : std::exchange(received, {})) copy.add_rows(rows);
  append(blocks, std::move(copy.blocks));
  release();
}

void exchange(Run& run, Team team, Bins& bins, const BinSizes& sizes,
              const std::function<void(std::size_t, ArrivedBin&)>& task) {
  if (run.comm().size() == 1) {
    const auto order = std::move(assign_bins(sizes, 1).front());
    BinQueue queue(run, bins, order);
    run.parallel(order.size(), [&](std::size_t worker, std::size_t k) {
      ArrivedBin bin{queue.take(k)};
      task(worker, bin);
    });
    return;
  }
  Delivery delivery(run, team, bins, sizes);
  transport::ExchangePlan plan = delivery.plan(run.stats);
  const std::size_t bytes = plan.buffer_bytes();
  transport::ChunkPipeline pipeline(
      run.comm(), std::move(plan), {run.exchange_buffer.reserve(bytes), bytes},
      [&](std::size_t chunk, int peer, transport::Bytes out) { delivery.pack(chunk, peer, out); },
      [](const auto& work) {
        const TracedWork traced(Kind::drive);
        work();
      });
  run.parallel(delivery.bin_count(), [&](std::size_t worker, std::size_t k) {
    const std::size_t chunk = delivery.chunk_of(k);
    ChunkReader reader(pipeline, chunk);
    ArrivedBin bin = delivery.assemble(k, reader.wait(delivery.round_of(chunk)));
    bin.release = [&] { reader.release(); };
    task(worker, bin);
  });
  {
    const TracedWork traced(Kind::wait);
    pipeline.close();
  }
  delivery.check();
  ++run.stats.exchanges;
  run.stats.bytes_awaited += pipeline.awaited_bytes();
  run.stats.stalled_seconds += pipeline.stalled_seconds();
}

}  // namespace paulium::engine
