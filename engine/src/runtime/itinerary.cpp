#include "runtime/itinerary.hpp"

#include <queue>
#include <utility>

#include "paulium/transport/collectives.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kLeastChunksPerRound = 4;
constexpr std::size_t kMaxChunkBytes = std::size_t{4} << 20;
/// Five rounds are held at once. With few threads, this keeps them to a twelfth of a rank's share.
constexpr std::size_t kWantedChunks = 256;
/// With many, a round has a bin for each so many of them.
constexpr std::size_t kThreadsPerBinOfRound = 2;

/// With fewer terms for each rank than this, a stage is over before its balance matters.
constexpr std::size_t kWeightyShare = 4096;
/// Under `max_memory`, the buffers of five rounds take about a twelfth of the budget.
constexpr std::size_t kRoundsInBudget = 64;

}  // namespace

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

Itinerary::Itinerary(Run& run, const BinSizes& sizes, int ranks, std::size_t row_bytes)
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

  const std::size_t round_bytes = run.options().max_memory.value_or(SIZE_MAX) / kRoundsInBudget;
  const std::size_t chunk_bytes =
      std::clamp(std::min(most / kWantedChunks, round_bytes / kLeastChunksPerRound),
                 speed_switches.least_chunk_bytes.size, kMaxChunkBytes);
  chunks = most / chunk_bytes + 1;
  const std::size_t bins_in_round = run.most_threads() / kThreadsPerBinOfRound;
  chunks_per_round = std::max(
      kLeastChunksPerRound,
      std::min(chunks * bins_in_round * ranks / sizes.rows.size(), round_bytes / chunk_bytes));
  if (chunks > 2 * chunks_per_round) speed_switches.least_chunk_bytes.note();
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

}  // namespace paulium::engine
