// What threads share within a pass, for ThreadSanitizer: the pool, the memory guard, spill,
// and what runs side by side share.
#include <algorithm>
#include <filesystem>
#include <thread>

#include "paulium/transport/loopback.hpp"
#include "storage/block_pool.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {

TEST(Races, ThePoolNeverGivesOneBlockToTwoThreads) {
  const auto work = [](Word mark) {
    for (int round = 0; round < 20; ++round) {
      std::vector<Word*> blocks(700);
      for (Word*& block : blocks) *(block = engine::take_block()) = mark;
      EXPECT_TRUE(std::ranges::all_of(blocks, [&](const Word* block) { return *block == mark; }));
      for (Word* block : blocks) engine::return_block(block);
      if (round % 4 == 0) engine::trim_pool(0);
    }
  };
  std::vector<std::thread> threads;
  for (Word mark = 1; mark <= 4; ++mark) threads.emplace_back(work, mark);
  for (std::thread& thread : threads) thread.join();
}

TEST(Races, TheGuardCountsAllThatItCutsWhileThreadsWrite) {
  const Result result =
      propagate(central_zz(6), tilted_ising(6, 5), {.max_memory = 16'000'000, .threads = 3});
  EXPECT_TRUE(result.stats.memory_limited);
  // Rotations keep the norm.
  EXPECT_NEAR(std::hypot(result.op.norm(), result.discarded_norm), 1, 1e-9);
}

TEST(Races, RunsSideBySideShareTheirCircuitAndTheirThreads) {
  const std::vector<PauliSum> ops{"Z0", "Z5", "Z6 Z7", "X3", "Y9"};
  const std::vector<State> states{"0"};
  std::size_t terms = 0;
  const auto values = [&](Basis basis, int threads) {
    Options options{.threshold = 1e-5, .threads = threads, .basis = basis};
    options.progress = [&](const Progress& progress) { terms += progress.terms; };
    return expectations(ops, tilted_ising(4, 8), states, options).values;
  };
  const ShrunkSwitches shrunk{{&speed_switches.shared_call_bytes, 100'000},
                              {&speed_switches.task_rows, 64}};
  for (const Basis basis : {Basis::pauli, Basis::centered})
    EXPECT_EQ(values(basis, 3), values(basis, 1));
}

TEST(Races, ThreadsAndRanksSpillTheSameBits) {
  const std::filesystem::path folder = testing::TempDir() + "races-" + std::to_string(getpid());
  const Circuit quench = tilted_ising(4, 9);
  const PauliSum expected = propagate(central_zz(4), quench, {.threshold = 1e-6, .threads = 1}).op;
  const ShrunkSwitches shrunk{{&speed_switches.spilled_blocks, 1},
                              {&speed_switches.bucket_rows, 64}};
  for (const int ranks : {1, 2}) {
    transport::run_loopback(ranks, [&](const Comm& comm) {
      const Result result = propagate(central_zz(4), quench,
                                      {.threshold = 1e-6,
                                       .max_memory = 64'000'000,
                                       .threads = 3,
                                       .comm = comm,
                                       .spill = folder});
      EXPECT_GT(result.stats.bytes_spilled, 0);
      EXPECT_TRUE(same_bits(result.op.gather(), expected));
    });
  }
  std::filesystem::remove_all(folder);
}

}  // namespace paulium::test
