#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"

namespace paulium::test {

using transport::run_loopback;

TEST(Ranks, AnyCountGivesTheSameBits) {
  Random random(7);
  const std::vector<std::pair<PauliSum, Circuit>> jobs{
      {central_zz(6), tilted_ising(6, 11)},
      {random.sum(70, 6, 30, true), random.circuit(70, 200, 0.4) + random.layers(70, 2, 0.2)}};
  for (const auto& job : jobs) {
    const double threshold = job.first.size() == 1 ? 1e-6 : 2e-3;
    const Result alone = propagate(job.first, job.second, {.threshold = threshold, .threads = 1});
    ASSERT_GT(alone.op.size(), 20000);
    for (const int ranks : {2, 3, 7}) {
      const auto body = [&](const Comm& comm) {
        const Result result =
            propagate(job.first, job.second,
                      {.threshold = threshold, .threads = 1 + comm.rank() % 3, .comm = comm});
        EXPECT_EQ(result.op.expectation("+"), alone.op.expectation("+"));
        EXPECT_NEAR(result.error_bound / alone.error_bound, 1, 1e-10);
        EXPECT_EQ(result.stats.stages, alone.stats.stages);
        EXPECT_LE(result.stats.exchanges, result.stats.stages + 1);
        EXPECT_LT(result.op.local_size(), alone.op.size());
        const PauliSum whole = result.op.gather();
        EXPECT_TRUE(comm.rank() > 0 || same_bits(whole, alone.op));
      };
      run_loopback(ranks, body, {.shuffle_seed = ranks, .max_message_bytes = 20000});
    }
  }
}

TEST(Ranks, TwoHopsGiveTheSameBitsWithFewerPeers) {
  const Result alone = propagate(central_zz(6), tilted_ising(6, 10), {.threshold = 1e-6});
  const PauliSum h = Random(1).sum(36, 2, 20, true);
  const PauliSum product = multiply(h, alone.op);
  const ScopedVariable direct("PAULIUM_DIRECT_RANKS", "3");
  for (const int ranks : {5, 6, 9}) {
    run_loopback(ranks,
                 [&](const Comm& comm) {
                   const Result result =
                       propagate(central_zz(6), tilted_ising(6, 10),
                                 {.threshold = 1e-6, .threads = 1 + comm.rank() % 2, .comm = comm});
                   // A prime number of ranks makes no grid.
                   EXPECT_EQ(result.stats.exchanges > result.stats.stages + 1, ranks != 5);
                   const PauliSum whole = result.op.gather();
                   EXPECT_TRUE(comm.rank() > 0 || same_bits(whole, alone.op));
                   EXPECT_TRUE(ranks != 6 || multiply(h, result.op) == product);
                 },
                 {.shuffle_seed = ranks, .ranks_per_host = 3});
  }
}

TEST(Ranks, AStopEndsBothHops) {
  const ScopedVariable direct("PAULIUM_DIRECT_RANKS", "3");
  for (const int calls : {40, 170, 333, 610}) {
    StopSource source;
    std::atomic<int> seen = 0;
    const auto observer = [&](const transport::LoopbackCall& call) {
      if (call.rank == 2 && ++seen == calls) source.request_stop();
    };
    run_loopback(4,
                 [&](const Comm& comm) {
                   Options options{.threshold = 1e-6, .comm = comm};
                   if (comm.rank() == 2) options.stop_token = source.get_token();
                   EXPECT_THROW(propagate(central_zz(6), tilted_ising(6, 10), options),
                                Interrupted);
                   EXPECT_EQ(expectation("Z0", Circuit(1).rx(0.3, 0), "0", {.comm = comm}).value,
                             std::cos(0.3));
                 },
                 {.observer = observer});
  }
}

TEST(Ranks, ArithmeticActsOnTheWhole) {
  Random random(3);
  const PauliSum a = random.sum(40, 2, 3000, true);
  const PauliSum b = random.sum(40, 2, 3000, false);
  run_loopback(3, [&](const Comm& comm) {
    const PauliSum spread = a.distribute(comm);
    EXPECT_TRUE(
        same_bits((spread * 2.0 - b.distribute(comm) + b + 1.0).gather(), a * 2.0 - b + b + 1.0));
    EXPECT_TRUE(spread == a);
    EXPECT_FALSE(spread == a * 2.0);
    EXPECT_EQ(spread[a.terms()[5].string], a.terms()[5].coefficient);
    EXPECT_TRUE(throws("gather()", [&] { spread.to_arrays(); }));
  });
}

TEST(Ranks, MoreRanksThanTermsFinish) {
  run_loopback(9, [&](const Comm& comm) {
    EXPECT_EQ(expectation("Z0", Circuit(1).rx(0.3, 0), "0", {.comm = comm}).value, std::cos(0.3));
    EXPECT_EQ(propagate(PauliSum(), Circuit(1).rx(0.3, 0), {.comm = comm}).op.size(), 0);
  });
}

TEST(Ranks, AStopInTheMiddleOfAnExchangeEndsAllAndLeavesTheGroupUsable) {
  StopSource source;
  transport::LoopbackOptions network;
  network.observer = [&](const transport::LoopbackCall& call) {
    if (call.rank == 1 && call.bytes > 15000) source.request_stop();
  };
  const auto body = [&](const Comm& comm) {
    Options options{.threshold = 1e-6, .threads = 2, .comm = comm};
    if (comm.rank() == 1) options.stop_token = source.get_token();
    EXPECT_TRUE(throws<Interrupted>(
        "rank 1: stopped", [&] { propagate(central_zz(6), tilted_ising(6, 14), options); }));
    EXPECT_EQ(expectation("Z0", Circuit(1).x(0), "0", {.comm = comm}).value, -1.0);
  };
  run_loopback(3, body, network);
}

TEST(Ranks, DifferentArgumentsAreNamed) {
  run_loopback(3, [&](const Comm& comm) {
    const double mine = comm.rank() == 2 ? 0.2 : 0.1;
    const Circuit circuit = Circuit(1).rx(0.1, 0);
    const auto refused = [&](const std::string& what, auto call) {
      return throws("rank 2: this rank and rank 0 were given different " + what, call);
    };
    EXPECT_TRUE(
        refused("circuits", [&] { propagate("Z0", Circuit(1).rx(mine, 0), {.comm = comm}); }));
    EXPECT_TRUE(
        refused("options", [&] { propagate("Z0", circuit, {.threshold = mine, .comm = comm}); }));
    EXPECT_TRUE(
        refused("operators", [&] { propagate(PauliSum("Z0") * mine, circuit, {.comm = comm}); }));
    EXPECT_TRUE(throws("rank 2: threshold", [&] {
      propagate("Z0", circuit, {.threshold = 0.15 - mine, .comm = comm});
    }));
  });
}

TEST(Threads, TheProgramsGlobalLimitHoldsInAnyArena) {
  for (const int limit : {1, 3}) {
    const tbb::global_control control(tbb::global_control::max_allowed_parallelism, limit);
    for (const int places : {2, 8}) {
      tbb::task_arena(places).execute([&] {
        EXPECT_EQ(propagate("Z0", Circuit(1), {.threads = 6}).stats.threads, limit);
        EXPECT_EQ(thread_count({.threads = 6}), limit);
        EXPECT_EQ(thread_count(), std::min({limit, places, Comm().cores()}));
      });
    }
  }
}

TEST(Threads, CallsRunInTheCallersArenaAndSideBySide) {
  const PauliSum op = central_zz(4);
  const Circuit circuit = tilted_ising(4, 10);
  const PauliSum expected = tbb::task_arena(1).execute([&] {
    const Result result = propagate(op, circuit, {.threshold = 1e-6});
    EXPECT_EQ(result.stats.threads, 1);
    return result.op;
  });
  tbb::parallel_for(0, 6, [&](int /*copy*/) {
    EXPECT_TRUE(same_bits(propagate(op, circuit, {.threshold = 1e-6}).op, expected));
  });
}

}  // namespace paulium::test
