// What matters on many cores: tasks that can be under way at once, and blocks that stay at home.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <set>
#include <thread>

#include <oneapi/tbb/global_control.h>

#include "passes/router.hpp"
#include "paulium/transport/loopback.hpp"
#include "storage/free_blocks.hpp"
#include "sums/canonical_order.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

using namespace engine;

/// Gives up after a minute, so that a test fails and does not hang.
bool comes_true(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition() && std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

/// Exchanges this many rows in all, and calls `task(bucket)` on this rank's.
void exchange_rows(Run& run, std::size_t rows, const std::function<void(Bucket)>& task) {
  const RowShape shape{3};
  Router router(run);
  const Partition singletons(shape.words);
  const Route route{.from = shape, .partition = &singletons, .bins = router.bins_for(rows, shape)};
  const auto write = [&] {
    RowCursor cursor(router.sink(0));
    for (Word k = run.comm().rank(); k < rows; k += run.comm().size())
      cursor.copy(std::array<Word, 4>{k, 0, 0, as_word(1.0)}.data(), shape.stride());
    cursor.flush();
  };
  Bins bins = router.pass(route, write).bins;
  router.consume(bins, measure_bins(run, bins), singletons, {.from = shape},
                 [&](std::size_t /*worker*/, Bucket bucket) { task(bucket); });
}

thread_local unsigned pretended_node = 0;

}  // namespace

TEST(ManyThreads, EveryThreadOfEveryRankCanHaveATaskUnderWay) {
  constexpr int kRanks = 4;
  constexpr int kThreads = 32;
  const std::size_t rows = std::getenv("PAULIUM_FULL") != nullptr ? 10'000'000 : 500'000;
  const tbb::global_control all(tbb::global_control::max_allowed_parallelism, kRanks * kThreads);
  std::atomic<std::size_t> arrived = 0;
  transport::run_loopback(kRanks, [&](const Comm& comm) {
    engine::Run run({.threads = kThreads}, comm);
    std::atomic<int> begun = 0;
    exchange_rows(run, rows, [&](Bucket bucket) {
      // None ends before that many have begun. A rank whose threads all stood still would not serve
      // the others, so one goes on.
      if (++begun < kThreads) {
        EXPECT_TRUE(comes_true([&] { return begun >= kThreads; })) << begun;
      }
      arrived += count_rows(bucket);
    });
  });
  EXPECT_EQ(arrived, rows);
}

TEST(ManyThreads, ASlowTaskHoldsUpNoLaterRound) {
  constexpr std::size_t kRows = 400'000;
  const ShrunkSwitches shrunk{{&speed_switches.least_chunk_bytes, 1024}};
  const tbb::global_control all(tbb::global_control::max_allowed_parallelism, 8);
  std::atomic<std::size_t> arrived = 0;
  std::atomic<bool> is_first = true;
  transport::run_loopback(2, [&](const Comm& comm) {
    engine::Run run({.threads = 3}, comm);
    exchange_rows(run, kRows, [&](Bucket bucket) {
      arrived += count_rows(bucket);
      // Rounds that wait for this task's buffer could hold nine tenths of the rows.
      if (is_first.exchange(false)) {
        EXPECT_TRUE(comes_true([&] { return arrived > kRows / 10 * 9; })) << arrived;
      }
    });
  });
}

TEST(ManyThreads, RanksWithManyThreadsGiveTheSameBits) {
  const tbb::global_control all(tbb::global_control::max_allowed_parallelism, 48);
  const Circuit quench = tilted_ising(5, 11);
  const PauliSum alone = propagate(central_zz(5), quench, {.threshold = 1e-6, .threads = 1}).op;
  const ShrunkSwitches shrunk{{&speed_switches.least_chunk_bytes, 512},
                              {&speed_switches.task_rows, 16}};
  for (const unsigned seed : {0, 1}) {
    const auto body = [&](const Comm& comm) {
      // Ranks may differ in their threads.
      const Options options{.threshold = 1e-6, .threads = 12 - 5 * comm.rank(), .comm = comm};
      EXPECT_TRUE(same_bits(propagate(central_zz(5), quench, options).op.gather(), alone));
    };
    transport::run_loopback(3, body, {.shuffle_seed = seed});
  }
}

TEST(ManyThreads, SplittingStagesForThemChangesNoBit) {
  // All the terms are in one coset of the second layer.
  std::vector<int> sites(15);
  std::iota(sites.begin(), sites.end(), 0);
  const PauliSum op = propagate(PauliSum(std::string(15, 'Z')), Circuit(15).rx(0.7, sites)).op;
  const auto on = [&](int threads) {
    return propagate(op, Circuit(15).rx(0.3, sites), {.threshold = 1e-4, .threads = threads});
  };
  EXPECT_EQ(on(4).stats.stages, on(1).stats.stages);
  EXPECT_GT(on(5).stats.stages, on(1).stats.stages);
  EXPECT_TRUE(same_bits(on(5).op, on(1).op));
  const auto centered = [](int threads) {
    return expectation(central_zz(4), tilted_ising(4, 20), "0",
                       {.threshold = 1e-9, .threads = threads, .basis = Basis::centered});
  };
  const Expectation alone = centered(1);
  const Expectation shared = centered(8);
  EXPECT_GT(shared.stats.stages, alone.stats.stages);
  EXPECT_EQ(shared.value, alone.value);
}

TEST(ManyThreads, BuildingAddsInTheOrderGivenAndListingSorts) {
  // In this order the ones are lost in turn, and the last term is left.
  constexpr std::size_t kStrings = 500;
  const std::array values{0x1p60, 1.0, 1.0, -0x1p60, 3.0};
  std::vector<Word> x;
  std::vector<Word> z;
  std::vector<Complex> coefficients;
  for (const double value : values) {
    for (Word k = 0; k < kStrings; ++k) {
      x.push_back(mix(1, k));
      z.push_back(mix(2, k));
      coefficients.emplace_back(value);
    }
  }
  const ScopedVariable threads("PAULIUM_THREADS", "7");
  const ShrunkSwitches shrunk{{&speed_switches.listed_terms, 50},
                              {&speed_switches.sorted_part_rows, 20}};
  const PauliSum sum = PauliSum::from_arrays(x, z, coefficients, 64);
  EXPECT_EQ(sum.to_arrays().coefficients, std::vector<Complex>(kStrings, 3));
  const std::vector<Term> terms = sum.terms();
  ASSERT_EQ(terms.size(), kStrings);
  for (std::size_t k = 1; k < kStrings; ++k)
    EXPECT_TRUE(precedes(terms[k - 1].string, terms[k].string));
  for (const std::size_t limit : {1, 19, 137}) {
    std::size_t listed = 0;
    sum.for_each_term([&](const Term& term) { EXPECT_EQ(term.string, terms[listed++].string); },
                      limit);
    EXPECT_EQ(listed, limit);
  }
}

TEST(ManyThreads, BlocksGoBackToTheNodeThatTouchedThemFirst) {
  constexpr std::size_t kBlocks = 1024;
  const auto pool = std::make_unique<FreeBlocks>([] { return pretended_node; });
  const auto on_node = [](unsigned node, const std::function<void()>& work) {
    std::thread([&] { pretended_node = node, work(); }).join();
  };
  const auto take_all = [&] {
    std::set<Word*> blocks;
    while (blocks.size() < kBlocks) blocks.insert(pool->take());
    return blocks;
  };
  std::array<std::set<Word*>, 2> touched;
  for (const unsigned node : {0, 1}) on_node(node, [&] { touched[node] = take_all(); });
  // A thread on a third node reads them all.
  on_node(2, [&] {
    Word* const own = pool->take();
    for (const auto& blocks : touched) {
      for (Word* block : blocks) pool->give(block);
    }
    pool->give(own);
  });
  for (const unsigned node : {1, 0}) {
    on_node(node, [&] {
      const std::set<Word*> again = take_all();
      EXPECT_TRUE(again == touched[node]);
      for (Word* block : again) pool->give(block);
    });
  }
  pool->trim();
  EXPECT_EQ(pool->idle_bytes(), 0);
}

}  // namespace paulium::test
