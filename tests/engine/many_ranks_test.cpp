// What matters on a large machine: even load, and few collectives.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <numeric>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {

TEST(ManyRanks, AStageIsSplitWhereOneCosetWouldOverfillARank) {
  // All the terms are in one coset of the second layer.
  std::vector<int> sites(15);
  std::iota(sites.begin(), sites.end(), 0);
  const PauliSum op = propagate(PauliSum(std::string(15, 'Z')), Circuit(15).rx(0.7, sites)).op;
  const Circuit circuit = Circuit(15).rx(0.3, sites);
  const Result alone = propagate(op, circuit, {.threshold = 1e-9});
  transport::run_loopback(8, [&](const Comm& comm) {
    const Result result = propagate(op, circuit, {.threshold = 1e-9, .threads = 1, .comm = comm});
    EXPECT_GT(result.stats.stages, alone.stats.stages);
    EXPECT_LT(result.stats.worst_imbalance, 1.2);
    const PauliSum whole = result.op.gather();
    EXPECT_TRUE(comm.rank() > 0 || same_bits(whole, alone.op));
  });
}

TEST(ManyRanks, SplittingForBalanceChangesNoBit) {
  const ShrunkSwitches shrunk{{&speed_switches.uneven_bin, 1},
                              {&method_switches.shortcut_terms, 1}};
  std::size_t more_stages = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const PauliSum op = random.sum(7, 3, 2, false);
    const Circuit clean = random.layers(7, 2, seed < 4 ? 0.1 : 0.7) + random.circuit(7, 24, 0.4);
    const std::size_t kinds = seed % 2 == 0 ? Random::kPauliNoise : Random::kEveryChannel;
    const Circuit circuit = seed % 4 == 3 ? clean : random.with_channels(clean, kinds, 8);
    Options options{.threshold = 1e-3, .threads = 1, .sample = seed == 2};
    if (seed == 5) options.max_weight = 4;
    const Result alone = propagate(op, circuit, options);
    const Options unsampled{.threshold = 1e-3, .threads = 1};
    const Gradient derivatives = gradient(op, circuit, "0", {}, unsampled);
    transport::run_loopback(7, [&](const Comm& comm) {
      Options mine = options;
      mine.comm = comm;
      const Result result = propagate(op, circuit, mine);
      EXPECT_TRUE(same_bits(result.op.gather(), alone.op));
      if (!options.sample) {
        EXPECT_EQ(expectation(op, circuit, "0", mine).value, alone.op.expectation("0"));
      }
      mine = unsampled;
      mine.comm = comm;
      EXPECT_EQ(gradient(op, circuit, "0", {}, mine).gradient, derivatives.gradient);
      if (comm.rank() == 0) more_stages += result.stats.stages - alone.stats.stages;
    });
  }
  EXPECT_GT(more_stages, 8);
}

TEST(ManyRanks, AStageTakesAtMostFourCollectives) {
  // On two ranks, each collective starts with one message of this size.
  constexpr std::size_t kAgreementBytes = 72;
  const std::string folder = testing::TempDir() + "collectives-" + std::to_string(getpid());
  std::atomic<std::size_t> collectives = 0;
  const auto count = [&](const transport::LoopbackCall& call) {
    if (call.rank == 0 && call.kind == transport::LoopbackCall::Kind::send &&
        call.bytes == kAgreementBytes)
      ++collectives;
  };
  std::vector<std::size_t> before_stage;
  const auto body = [&](const Comm& comm) {
    Options options{.threshold = 1e-6, .max_memory = 1 << 30, .comm = comm, .checkpoint = folder};
    options.progress = [&](const Progress& progress) {
      if (comm.rank() == 0 && progress.done < progress.total) before_stage.push_back(collectives);
    };
    propagate(central_zz(6), tilted_ising(6, 12), options);
  };
  transport::run_loopback(2, body, {.observer = count});
  std::filesystem::remove_all(folder);
  ASSERT_GT(before_stage.size(), 20);
  std::vector<std::size_t> each(before_stage.size());
  std::adjacent_difference(before_stage.begin(), before_stage.end(), each.begin());
  const auto [fewest, most] = std::minmax_element(each.begin() + 1, each.end());
  EXPECT_GE(*fewest, 2);
  EXPECT_LE(*most, 4) << testing::PrintToString(each);
}

}  // namespace paulium::test
