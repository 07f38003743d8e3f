#include "runtime/bin_sizes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kMaxBasicBins = 256;
/// Past this, a thread's open blocks no longer fit in cache.
constexpr std::size_t kCachedBins = 1024;
constexpr std::size_t kBinsPerRank = 16;
constexpr std::size_t kBinsPerThread = 16;
/// Where more would cost too many open blocks.
constexpr std::size_t kFewBinsPerThread = 4;
/// Fewer do not pay for waking the threads.
constexpr std::size_t kLeastTasks = 8;

std::vector<std::size_t> rows_by_bin(const Bins& bins) {
  std::vector<std::size_t> rows(bins.count());
  for (std::size_t bin = 0; bin < rows.size(); ++bin) rows[bin] = bins.rows_in(bin);
  return rows;
}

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

std::size_t bin_count(Run& run, std::size_t rows, RowShape shape, std::size_t owners,
                      std::size_t writers) {
  if (basic_bin_count(rows) > 1) method_switches.bin_rows.note();
  const std::size_t threads = run.most_threads();
  // Those that a thread fills.
  const std::size_t blocks = rows / (writers * threads) * shape.bytes() / kBlockBytes;
  const std::size_t for_cache = std::min({std::bit_ceil(rows / method_switches.bin_rows.size),
                                          kCachedBins, std::bit_floor(blocks / 8)});
  const std::size_t few = std::bit_ceil(kFewBinsPerThread * owners * threads);
  const std::size_t wanted =
      std::max(few, std::min(few * kBinsPerThread / kFewBinsPerThread, kCachedBins));
  // Open blocks should end half full, unless that leaves threads without work.
  const std::size_t affordable = std::max(std::bit_floor(2 * blocks), std::min(few, kCachedBins));
  const std::size_t tasks = speed_switches.task_rows.pieces(rows);
  const std::size_t for_threads = threads == 1 || tasks < kLeastTasks
                                      ? 1
                                      : std::min({wanted, affordable, std::bit_floor(tasks)});
  const auto budget = run.options().max_memory;
  const std::size_t most = !budget ? SIZE_MAX
                           : run.spill() != nullptr
                               ? Spill::most_bins(*budget, threads)
                               : std::bit_floor(*budget / threads / 8 / kBlockBytes);
  const std::size_t for_ranks = owners > 1 ? std::bit_ceil(kBinsPerRank * owners) : 1;
  return std::max(
      {basic_bin_count(rows), std::min(std::max(for_cache, for_threads), most), for_ranks});
}

}  // namespace paulium::engine
