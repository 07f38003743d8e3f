// Growth, batches and ranks on a device lose nothing.
#include <filesystem>

#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/on_device.hpp"

namespace paulium::test {
namespace {

struct Problem {
  explicit Problem(unsigned seed) {
    Random random(seed);
    op = random.sum(40, 3, 30, false);
    const Circuit noisy = random.with_channels(random.circuit(40, 11, 0.6), Random::kPauliNoise, 4);
    circuit = random.layers(40, 2, 0.6) + noisy + random.circuit(40, 50, 0.6);
  }
  PauliSum op;
  Circuit circuit{40};
};

}  // namespace

TEST_F(OnDevice, ArraysGrowWhenARoundWouldOverflowThem) {
  const Problem problem(11);
  expect_same_bits(problem.op, problem.circuit, {.threshold = 1e-3});
  EXPECT_GT(counts.tidyings, 5);
  EXPECT_EQ(counts.overflows, 0);
}

TEST_F(OnDevice, TheHostWaitsOnlyWhenItsBoundIsTooLoose) {
  const auto waits = [] {
    std::construct_at(&counts);
    expect_same_bits(central_zz(5), tilted_ising(5, 8), {.threshold = 1e-5});
    EXPECT_EQ(counts.tidyings, 0);
    return counts.waits.load();
  };
  device_switches.spare_rows = {1 << 16};
  const std::size_t few = waits();
  device_switches.idle_rows = {1};
  const std::size_t most = waits();
  EXPECT_GT(most, counts.rounds);
  EXPECT_LT(few + counts.rounds / 2, most);
}

TEST_F(OnDevice, CopiesAndTailsGoInPieces) {
  device_switches.batch_words = {50};
  device_switches.least_terms = {200};
  const Problem problem(11);
  EXPECT_GT(expect_same_bits(problem.op, problem.circuit, {.threshold = 1e-3}).device_stages, 0);
  EXPECT_EQ(counts.batches, 0);
}

TEST_F(OnDevice, ASumThatOutgrowsItGoesOnInBatchesWhereverMemoryEnds) {
  const Problem problem(11);
  const Options options{.threshold = 1e-3, .threads = 3};
  speed_switches.bucket_rows = {16};
  for (std::size_t bytes = 1; bytes < 600'000; bytes = bytes < 40'000 ? 45'000 : bytes * 4 / 3) {
    SCOPED_TRACE(bytes);
    std::construct_at(&counts);
    device_switches.bytes = {bytes};
    const Stats stats = expect_same_bits(problem.op, problem.circuit, options);
    EXPECT_GT(counts.overflows, 0);
    if (bytes == 1) {
      EXPECT_EQ(stats.device_stages, 0);
      EXPECT_GT(counts.buckets_on_host, 0);
    } else if (bytes > 100'000) {
      EXPECT_GT(counts.batches, 1);
    }
  }
  speed_switches = {};
}

TEST_F(OnDevice, AnExactRunThatCannotFitAnywhereIsRefused) {
  device_switches.bytes = {1 << 20};
  Circuit circuit(60);
  for (int q = 0; q < 60; ++q) circuit.rx(0.7, q);
  circuit.rxx(0.3, Pairs{{0, 1}}).rzz(0.3, lattices::chain(60)).ry(0.3, 0).rx(0.2, 0);
  EXPECT_THROW(propagate(PauliSum(std::string(60, 'Z')), circuit, on_device({})), std::bad_alloc);
  EXPECT_GT(counts.overflows, 0);
}

TEST_F(OnDevice, CutsBetweenStagesSeeTheSameTerms) {
  const Problem problem(11);
  const auto halve = [](const TermBlock& block) {
    for (Complex& value : block.coefficients) value /= 2;
  };
  for (const Options& options : {Options{.max_terms = 300}, Options{.max_error = 200},
                                 Options{.threshold = 1e-4, .rule = halve}})
    EXPECT_GT(expect_same_bits(problem.op, problem.circuit, options).device_stages, 0);
  const ShrunkSwitches drops_doomed{{&method_switches.shortcut_terms, 1}};
  const Options both{.threshold = 2e-3, .max_error = 200};
  EXPECT_EQ(expect_same_bits(problem.op, problem.circuit, both).device_stages, 0);
}

TEST_F(OnDevice, RanksExchangeThroughTheHost) {
  const Problem problem(11);
  const Result expected = propagate(problem.op, problem.circuit, {.threshold = 1e-3});
  device_switches.batch_words = {2000};
  for (const int ranks : {2, 5}) {
    transport::run_loopback(ranks, [&](const Comm& comm) {
      const Result found = propagate(problem.op, problem.circuit,
                                     on_device({.threshold = 1e-3, .threads = 2, .comm = comm}));
      EXPECT_TRUE(same_bits(found.op.gather(), expected.op));
      EXPECT_NEAR(found.discarded_norm, expected.discarded_norm, 1e-11);
      EXPECT_GT(found.stats.device_stages, 0);
      EXPECT_GT(found.stats.bytes_sent, 0);
      EXPECT_EQ(comm.rank_on_host(), comm.rank());
      const Options own{.comm = comm, .device = comm.rank() == 1 ? Device::cpu : Device::cuda};
      EXPECT_TRUE(throws("different devices", [&] { propagate("Z0", problem.circuit, own); }));
    });
  }
  EXPECT_TRUE(device_switches.batch_words.taken);
}

TEST_F(OnDevice, ACheckpointResumesOnEitherKind) {
  const Problem problem(11);
  const std::filesystem::path folder = testing::TempDir() + "device-" + std::to_string(getpid());
  Options options{.threshold = 1e-3, .checkpoint = folder, .max_seconds = 0};
  std::optional<Result> result;
  for (int call = 0; !result; ++call) {
    options.device = call % 3 == 2 ? Device::cpu : Device::cuda;
    try {
      result = propagate(problem.op, problem.circuit, options);
    } catch (const Checkpointed&) {
    }
  }
  const Result expected = propagate(problem.op, problem.circuit, {.threshold = 1e-3});
  EXPECT_TRUE(same_bits(result->op, expected.op));
  EXPECT_GT(counts.downloads, 2);
  std::filesystem::remove_all(folder);
  // A run that saves keeps its terms where they are.
  const Stats stats =
      propagate(problem.op, problem.circuit,
                on_device({.threshold = 1e-3, .checkpoint = folder, .checkpoint_every = 0}))
          .stats;
  EXPECT_EQ(stats.device_stages, stats.stages);
  std::filesystem::remove_all(folder);
}

TEST_F(OnDevice, AStageStopsBetweenRounds) {
  const InterruptHook hook([] { return counts.rounds > 40 ? throw Interrupted("enough") : void(); },
                           0);
  EXPECT_THROW(propagate(central_zz(6), tilted_ising(6, 14), on_device({.threshold = 1e-5})),
               Interrupted);
  EXPECT_LT(counts.rounds, 44);
}

}  // namespace paulium::test
