#include "runtime/exchange.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <mutex>
#include <numeric>
#include <queue>
#include <utility>

#include "paulium/transport/chunk_pipeline.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kMaxBasicBins = 256;
/// Past this, the open blocks no longer fit in cache.
constexpr std::size_t kMaxBins = 1024;
constexpr std::size_t kBinsPerRank = 16;

constexpr std::size_t kChunksPerRound = 4;
constexpr std::size_t kMaxChunkBytes = std::size_t{4} << 20;
/// Five rounds are held at once, so this keeps the buffers to a twelfth of a rank's share.
constexpr std::size_t kWantedRounds = 64;

/// With fewer terms for each rank than this, a stage is over before its balance matters.
constexpr std::size_t kWeightyShare = 4096;
/// Under `spill`, the buffers of five rounds each way take about a sixth of the budget.
constexpr std::size_t kChunksInBudget = 256;

/// Hands out bins in order, and starts to read what the next ones have on disk.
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

 private:
  Bins& bins_;
  std::span<const std::size_t> order_;
  std::size_t lead_;
  std::mutex mutex_;
  std::size_t expected_ = 0;
};

std::vector<std::size_t> rows_by_bin(const Bins& bins) {
  std::vector<std::size_t> rows(bins.count());
  for (std::size_t bin = 0; bin < rows.size(); ++bin) rows[bin] = bins.rows_in(bin);
  return rows;
}

/// Who owns each bin and in which chunk it travels. Every rank works out the same one.
struct Itinerary {
  Itinerary(Run& run, const BinSizes& sizes, int ranks, std::size_t row_bytes)
      : owned(assign_bins(sizes, ranks)), first_of_chunk(ranks) {
    const Comm& comm = run.comm();
    std::vector<std::size_t> loads;
    for (const auto& bins : owned) {
      std::size_t& load = loads.emplace_back();
      for (const std::size_t bin : bins) load += sizes.rows[bin];
    }
    std::size_t most = *std::max_element(loads.begin(), loads.end()) * row_bytes;
    if (ranks < comm.size()) most = transport::reduced(comm, most, transport::Reduction::max);
    imbalance =
        static_cast<double>(most * ranks + 1) / static_cast<double>(sizes.total * row_bytes + 1);
    is_weighty = sizes.total >= kWeightyShare * ranks;
    const std::size_t budget = run.spill() != nullptr ? run.options().max_memory.value() : SIZE_MAX;
    const std::size_t chunk_bytes =
        std::clamp(std::min(most / (kWantedRounds * kChunksPerRound), budget / kChunksInBudget),
                   speed_switches.least_chunk_bytes.size, kMaxChunkBytes);
    chunks = most / chunk_bytes + 1;
    if (chunks > 2 * kChunksPerRound) speed_switches.least_chunk_bytes.note();
    for (int rank = 0; rank < ranks; ++rank) {
      auto& first = first_of_chunk[rank];
      std::size_t before = 0;
      for (std::size_t k = 0; k < owned[rank].size(); ++k) {
        first.resize(before * chunks / loads[rank] + 1, k);
        before += sizes.rows[owned[rank][k]];
      }
      first.resize(chunks + 1, owned[rank].size());
    }
  }

  std::span<const std::size_t> bins_in(int rank, std::size_t chunk) const {
    const auto& first = first_of_chunk[rank];
    return std::span(owned[rank]).subspan(first[chunk], first[chunk + 1] - first[chunk]);
  }

  /// Those that travel next after a chunk's.
  std::span<const std::size_t> bins_after(int rank, std::size_t chunk) const {
    const auto rest = std::span(owned[rank]).subspan(first_of_chunk[rank][chunk + 1]);
    return rest.first(std::min(rest.size(), bins_in(rank, chunk).size()));
  }

  std::vector<std::vector<std::size_t>> owned;
  /// Chunk c of a rank holds its bins from first_of_chunk[c] up to first_of_chunk[c + 1].
  std::vector<std::vector<std::size_t>> first_of_chunk;
  std::size_t chunks = 0;
  double imbalance = 1;
  bool is_weighty = false;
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
                                 kChunksPerRound};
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
    for (const std::size_t bin : itinerary_.bins_after(peer, chunk)) bins_.expect(bin);
    for (const std::size_t bin : itinerary_.bins_in(peer, chunk)) {
      for (Block& block : bins_.take(bin)) {
        const std::span room(next, block.rows() * bins_.shape().stride());
        try {
          block.span().copy_to(room);
        } catch (...) {
          // The peers wait for the message. This rank's error ends the call on all of them.
          std::fill(room.begin(), room.end(), 0);
          failure_ = std::current_exception();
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
  std::exception_ptr failure_;
};

/// Releases a chunk however its task ends, because a later round waits for its buffer.
class ChunkReader {
 public:
  ChunkReader(transport::ChunkPipeline& pipeline, std::size_t chunk)
      : pipeline_(pipeline), chunk_(chunk) {}
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;
  ~ChunkReader() { pipeline_.release_chunk(chunk_); }

  transport::ConstBytes wait() const { return pipeline_.wait_chunk(chunk_); }

 private:
  transport::ChunkPipeline& pipeline_;
  std::size_t chunk_;
};

}  // namespace

BinSizes measure_bins(const Run& run, const Bins& bins) {
  BinSizes sizes{rows_by_bin(bins)};
  transport::all_reduce(run.comm(), sizes.rows, transport::Reduction::sum);
  sizes.total = std::accumulate(sizes.rows.begin(), sizes.rows.end(), std::size_t{0});
  return sizes;
}

BinSizes measure_bins(const Run& run, Team team, const Bins& bins) {
  const std::vector<std::size_t> mine = rows_by_bin(bins);
  const std::vector<std::span<const std::size_t>> to_each(team.size, mine);
  const std::vector<std::size_t> all = swap_counts(run.comm(), team, to_each, mine.size());
  BinSizes sizes{std::vector<std::size_t>(mine.size()),
                 std::accumulate(all.begin(), all.end(), std::size_t{0})};
  for (std::size_t k = 0; k < all.size(); ++k) sizes.rows[k % mine.size()] += all[k];
  return sizes;
}

std::size_t basic_bin_count(std::size_t rows) {
  return std::bit_ceil(std::min(rows / method_switches.bin_rows.size, kMaxBasicBins));
}

std::size_t bin_count(std::size_t rows, RowShape shape, std::size_t owners, std::size_t writers,
                      std::size_t most) {
  if (basic_bin_count(rows) > 1) method_switches.bin_rows.note();
  const std::size_t for_cache =
      std::bit_ceil(std::min(rows / method_switches.bin_rows.size, kMaxBins));
  const std::size_t affordable = std::bit_floor(rows / writers * shape.bytes() / (8 * kBlockBytes));
  const std::size_t for_ranks = owners > 1 ? std::bit_ceil(kBinsPerRank * owners) : 1;
  return std::max({basic_bin_count(rows), std::min({for_cache, affordable, most}), for_ranks});
}

std::vector<std::vector<std::size_t>> assign_bins(const BinSizes& sizes, int ranks) {
  std::vector<std::size_t> order;
  for (std::size_t bin = 0; bin < sizes.rows.size(); ++bin) {
    if (sizes.rows[bin] > 0) order.push_back(bin);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return sizes.rows[a] > sizes.rows[b]; });
  using Load = std::pair<std::size_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (int rank = 0; rank < ranks; ++rank) lightest.emplace(0, rank);
  std::vector<std::vector<std::size_t>> owned(ranks);
  for (const std::size_t bin : order) {
    const auto [load, rank] = lightest.top();
    lightest.pop();
    lightest.emplace(load + sizes.rows[bin], rank);
    owned[rank].push_back(bin);
  }
  return owned;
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
      [&](std::size_t chunk, int peer, transport::Bytes out) { delivery.pack(chunk, peer, out); });
  run.parallel(delivery.bin_count(), [&](std::size_t worker, std::size_t k) {
    const ChunkReader reader(pipeline, delivery.chunk_of(k));
    ArrivedBin bin = delivery.assemble(k, reader.wait());
    // Large messages move only while someone is inside MPI.
    pipeline.poll();
    task(worker, bin);
  });
  pipeline.close();
  delivery.check();
  ++run.stats.exchanges;
  run.stats.bytes_awaited += pipeline.awaited_bytes();
  run.stats.stalled_seconds += pipeline.stalled_seconds();
}

}  // namespace paulium::engine
