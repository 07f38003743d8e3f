#include <algorithm>
#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include "paulium/transport/chunk_pipeline.hpp"
#include "paulium/transport/loopback.hpp"
#include "transport/groups.hpp"

namespace paulium::test {
namespace {

using transport::ChunkPipeline;
using transport::LoopbackCall;
using Kind = LoopbackCall::Kind;

/// An exchange whose message sizes tell their chunk, and are unlike those of the agreement.
struct Traffic {
  static constexpr std::size_t kBase = 1000;
  std::size_t chunks = 24;
  std::size_t chunks_per_round = 3;
  /// A rank that sends and receives nothing.
  int idle = -1;

  std::size_t bytes(int from, int to, std::size_t chunk) const {
    return from == to || from == idle || to == idle ? 0 : kBase + chunk;
  }

  transport::ExchangePlan plan(const Comm& comm) const {
    transport::ExchangePlan plan{{}, chunks_per_round};
    for (std::size_t k = 0; k < chunks; ++k) {
      auto& chunk = plan.chunks.emplace_back();
      chunk.readers = 1;
      for (int peer = 0; peer < comm.size(); ++peer) {
        if (bytes(comm.rank(), peer, k) == 0) continue;
        chunk.sends.push_back({peer, kBase + k});
        chunk.receives.push_back({peer, kBase + k});
      }
    }
    return plan;
  }
};

class Exchange {
 public:
  Exchange(const Comm& comm, const Traffic& traffic)
      : comm_(comm),
        traffic_(traffic),
        storage_(traffic.plan(comm).buffer_bytes()),
        pipeline_(comm, traffic.plan(comm), storage_,
                  [&](std::size_t /*chunk*/, int peer, transport::Bytes message) {
                    const auto data = pattern(comm.rank(), peer, message.size());
                    std::copy(data.begin(), data.end(), message.begin());
                  }) {}

  ChunkPipeline& pipeline() { return pipeline_; }

  void read(std::size_t chunk) {
    const transport::ConstBytes data = pipeline_.wait_chunk(chunk);
    pipeline_.poll();
    std::vector<std::byte> expected;
    for (int peer = 0; peer < comm_.size(); ++peer) {
      const auto part = pattern(peer, comm_.rank(), traffic_.bytes(peer, comm_.rank(), chunk));
      expected.insert(expected.end(), part.begin(), part.end());
    }
    EXPECT_TRUE(std::equal(data.begin(), data.end(), expected.begin(), expected.end()));
    pipeline_.release_chunk(chunk);
  }

  void read_all(int threads) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> readers(threads);
    for (auto& reader : readers) {
      reader = std::async(std::launch::async, [&] {
        for (std::size_t chunk = 0; (chunk = next++) < traffic_.chunks;) read(chunk);
      });
    }
    readers.clear();
    pipeline_.close();
  }

 private:
  const Comm& comm_;
  Traffic traffic_;
  std::vector<std::byte> storage_;
  ChunkPipeline pipeline_;
};

}  // namespace

TEST(Pipeline, DeliversEveryChunkWithOneThreadInsideTheBackEnd) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const int ranks = 2 + static_cast<int>(seed % 4);
    std::vector<std::atomic<int>> inside(ranks);
    transport::LoopbackOptions options{.shuffle_seed = seed, .max_message_bytes = 400 + 100 * seed};
    options.observer = [&](const LoopbackCall& call) {
      EXPECT_EQ(++inside[call.rank], 1);
      std::this_thread::yield();
      --inside[call.rank];
    };
    const Traffic traffic{.chunks_per_round = 1 + seed % 5};
    transport::run_loopback(
        ranks, [&](const Comm& comm) { Exchange(comm, traffic).read_all(4); }, options);
  }
}

TEST(Pipeline, EachRoundPostsAllItsSendsBeforeAnyReceive) {
  const Traffic traffic;
  std::vector<std::vector<std::pair<std::size_t, Kind>>> posts(3);
  transport::LoopbackOptions options{.shuffle_seed = 1};
  options.observer = [&](const LoopbackCall& call) {
    if (call.bytes < Traffic::kBase) return;
    posts[call.rank].emplace_back((call.bytes - Traffic::kBase) / traffic.chunks_per_round,
                                  call.kind);
  };
  transport::run_loopback(
      3, [&](const Comm& comm) { Exchange(comm, traffic).read_all(3); }, options);
  static_assert(Kind::send < Kind::receive);
  for (const auto& mine : posts) {
    EXPECT_EQ(mine.size(), 4 * traffic.chunks);
    EXPECT_TRUE(std::is_sorted(mine.begin(), mine.end()));
  }
}

TEST(Pipeline, TheFirstChunkIsReadableBeforeLaterRoundsArePosted) {
  const Traffic traffic;
  std::atomic<std::size_t> latest = 0;
  transport::LoopbackOptions options{.shuffle_seed = 2};
  options.observer = [&](const LoopbackCall& call) {
    if (call.rank == 0 && call.bytes >= Traffic::kBase) latest = call.bytes - Traffic::kBase;
  };
  const auto body = [&](const Comm& comm) {
    EXPECT_LT(traffic.plan(comm).buffer_bytes(), traffic.chunks * Traffic::kBase);
    Exchange exchange(comm, traffic);
    exchange.read(0);
    EXPECT_TRUE(comm.rank() > 0 || latest < 2 * traffic.chunks_per_round);
  };
  transport::run_loopback(2, body, options);
  EXPECT_EQ(latest, traffic.chunks - 1);
}

TEST(Pipeline, ThreadsPackARoundTogether) {
  constexpr int kThreads = 3;
  const Traffic traffic{.chunks = kThreads, .chunks_per_round = kThreads};
  transport::run_loopback(2, [&](const Comm& comm) {
    std::vector<std::byte> storage(traffic.plan(comm).buffer_bytes());
    std::atomic<int> packing = 0;
    const auto pack = [&](std::size_t /*chunk*/, int /*peer*/, transport::Bytes /*message*/) {
      const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
      for (++packing; packing < kThreads && std::chrono::steady_clock::now() < limit;)
        std::this_thread::yield();
      EXPECT_EQ(packing, kThreads);
    };
    ChunkPipeline pipeline(comm, traffic.plan(comm), storage, pack);
    std::vector<std::future<void>> readers(kThreads);
    for (std::size_t chunk = 0; chunk < kThreads; ++chunk)
      readers[chunk] = std::async(std::launch::async, [&, chunk] { pipeline.wait_chunk(chunk); });
  });
}

TEST(Pipeline, AnExceptionFreesTheDriverRole) {
  constexpr int kWaiters = 4;
  std::atomic<bool> armed = false;
  std::atomic<int> failures = 0;
  std::latch done(1);
  transport::LoopbackOptions options;
  options.observer = [&](const LoopbackCall& call) {
    const bool driving = call.kind == Kind::wait || call.kind == Kind::test;
    if (!driving || call.rank != 0 || !armed.exchange(false)) return;
    // Long enough for the other waiters to fall asleep behind this driver.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    throw std::runtime_error("injected");
  };
  std::latch started(2);
  const auto body = [&](const Comm& comm) {
    Exchange exchange(comm, {});
    started.arrive_and_wait();
    if (comm.rank() == 1) return done.wait();
    armed = true;
    std::vector<std::future<void>> waiters(kWaiters);
    for (auto& waiter : waiters) {
      waiter = std::async(std::launch::async, [&] {
        if (throws<std::runtime_error>("injected", [&] { exchange.pipeline().wait_chunk(0); })) {
          ++failures;
        }
      });
    }
    waiters.clear();
    done.count_down();
  };
  transport::run_loopback(2, body, options);
  EXPECT_EQ(failures, kWaiters);
}

TEST(Pipeline, ARankWithNoTermsFinishes) {
  const auto body = [](const Comm& comm) {
    Exchange exchange(comm, {.idle = 1});
    exchange.read_all(comm.rank() == 1 ? 0 : 2);
    EXPECT_EQ(transport::reduced(comm, 1, transport::Reduction::sum), 3);
  };
  transport::run_loopback(3, body, {.shuffle_seed = 3});
}

TEST(Pipeline, ARankThatFailsStillCompletesEveryRound) {
  const auto body = [](const Comm& comm) {
    bool served = false;
    EXPECT_TRUE(throws<std::runtime_error>("rank 2: gave up", [&] {
      comm.together([&] {
        Exchange exchange(comm, {});
        if (comm.rank() == 2) throw std::runtime_error("gave up");
        exchange.read_all(2);
        served = true;
      });
    }));
    EXPECT_EQ(served, comm.rank() != 2);
  };
  transport::run_loopback(3, body, {.shuffle_seed = 4});
}

}  // namespace paulium::test
