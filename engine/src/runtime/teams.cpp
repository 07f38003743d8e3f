#include "runtime/teams.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "paulium/transport/chunk_pipeline.hpp"

namespace paulium::engine {
namespace {

/// Up to here, each thread can have four bins, and its open blocks take 64 MB or less.
constexpr int kDirectRanks = 1024;
constexpr int kDirectThreads = 4096;

int most_direct_ranks(std::size_t threads) {
  const char* text = std::getenv("PAULIUM_DIRECT_RANKS");
  if (text == nullptr || *text == '\0')
    return std::min(kDirectRanks, kDirectThreads / static_cast<int>(threads));
  int ranks = 0;
  const char* end = text + std::strlen(text);
  if (std::from_chars(text, end, ranks).ptr != end || ranks < 1) {
    throw std::invalid_argument("PAULIUM_DIRECT_RANKS must be a whole number, 1 or more");
  }
  return ranks;
}

/// The divisor of the rank count that is nearest its root. One that fills hosts counts as nearer.
int row_length(const Comm& comm, std::size_t threads) {
  const int ranks = comm.size();
  if (ranks == 1 || ranks <= most_direct_ranks(threads)) return 1;
  const auto& hosts = comm.backend()->shape().hosts;
  const auto on_host = static_cast<int>(std::count(hosts.begin(), hosts.end(), hosts[0]));
  const auto cost = [&](int length) {
    const int peers = length + ranks / length;
    return length % on_host == 0 && length < ranks ? peers : 1.25 * peers;
  };
  int best = 1;
  for (int length = 2; length < ranks; ++length) {
    if (ranks % length == 0 && cost(length) < cost(best)) best = length;
  }
  return best;
}

}  // namespace

Grid::Grid(const Comm& comm, std::size_t threads) {
  const int length = row_length(comm, threads);
  const int place = comm.rank() % length;
  column = {comm.size() / length, comm.rank() / length, place, length};
  row = {length, place, comm.rank() - place, 1};
}

std::vector<std::size_t> swap_counts(const Comm& comm, Team team,
                                     std::span<const std::span<const std::size_t>> outgoing,
                                     std::size_t count) {
  const std::size_t bytes = count * sizeof(std::size_t);
  transport::ExchangePlan plan{{transport::ExchangePlan::Chunk{}}, 1};
  plan.chunks[0].readers = 1;
  for (int place = 0; place < team.size; ++place) {
    if (place == team.member) continue;
    const int peer = team.rank_of(place);
    if (!outgoing[place].empty())
      plan.chunks[0].sends.push_back({peer, outgoing[place].size_bytes()});
    if (bytes > 0) plan.chunks[0].receives.push_back({peer, bytes});
  }
  std::vector<std::byte> storage(plan.buffer_bytes());
  std::vector<std::size_t> incoming(count * team.size);
  transport::ChunkPipeline pipeline(
      comm, std::move(plan), storage, [&](std::size_t /*chunk*/, int peer, transport::Bytes out) {
        std::memcpy(out.data(), outgoing[(peer - team.first) / team.stride].data(), out.size());
      });
  const std::byte* next = pipeline.wait_chunk(0).data();
  for (int place = 0; place < team.size && bytes > 0; ++place) {
    const void* from = outgoing[place].data();
    if (place != team.member) from = std::exchange(next, next + bytes);
    std::memcpy(&incoming[place * count], from, bytes);
  }
  pipeline.release_chunk(0);
  pipeline.close();
  return incoming;
}

}  // namespace paulium::engine
