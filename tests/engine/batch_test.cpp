// What a batch job relies on: limits, files, checkpoints and failures, on loopback ranks.
#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"

namespace paulium::test {

class Batch : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("paulium-test-" + std::to_string(getpid()));
};

TEST_F(Batch, MaxTermsKeepsWhatSortingWouldKeep) {
  Random random(5);
  std::vector<Term> terms;
  for (const Term& term : random.sum(70, 30, 5000, false).terms()) {
    // Many ties, and sizes that differ in their last bits.
    terms.push_back({term.string, (1 + 0x1p-50 * std::round(3 * term.coefficient.real())) *
                                      (random.below(2) == 0 ? 1.0 : -2.0)});
  }
  const PauliSum op(terms);
  std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
    return std::abs(a.coefficient) > std::abs(b.coefficient);
  });
  for (const std::size_t count : {1, 777, 2600, 4999}) {
    const auto expected = PauliSum(std::span(terms).first(count));
    double dropped = 0;
    for (const Term& term : std::span(terms).subspan(count)) dropped += std::abs(term.coefficient);
    for (const int ranks : {1, 3}) {
      transport::run_loopback(ranks, [&](const Comm& comm) {
        const Result result = propagate(op, Circuit(70), {.max_terms = count, .comm = comm});
        EXPECT_TRUE(same_bits(result.op.gather(), expected));
        EXPECT_NEAR(result.error_bound, dropped, 1e-8);
      });
    }
  }
}

TEST_F(Batch, StoppingAfterEveryStageOnChangingRanksGivesTheSameBits) {
  Random random(11);
  const PauliSum op = random.sum(40, 3, 6, true);
  const Circuit circuit = random.layers(40, 3, 0.6) + random.circuit(40, 60, 0.6);
  for (Options options : {Options{.threshold = 5e-4}, Options{.max_terms = 9000}}) {
    const Result unbroken = propagate(op, circuit, options);
    ASSERT_GT(unbroken.stats.peak_terms, 8000);
    options.checkpoint = folder();
    options.max_seconds = 0;
    std::size_t calls = 0;
    for (std::atomic<bool> finished = false; !finished;) {
      transport::run_loopback(1 + static_cast<int>(++calls % 3), [&](const Comm& comm) {
        Options mine = options;
        mine.comm = comm;
        try {
          const Result result = propagate(op, circuit, mine);
          EXPECT_TRUE(same_bits(result.op.gather(), unbroken.op));
          EXPECT_NEAR(result.error_bound / unbroken.error_bound, 1, 1e-10);
          EXPECT_GT(result.stats.resumed_from_gate, 0);
          finished = true;
        } catch (const Checkpointed&) {
          EXPECT_LT(calls, unbroken.stats.stages);
        }
      });
    }
    EXPECT_EQ(calls, unbroken.stats.stages);
  }
}

/// Zeroes a word of the file that is being saved under `folder`, as a bad client of NFS might.
/// `share` says how far into the file it lies.
void spoil_partial_file(const std::filesystem::path& folder, double share) {
  for (const auto& job : std::filesystem::directory_iterator(folder)) {
    for (const auto& entry : std::filesystem::directory_iterator(job)) {
      if (entry.path().string().find(".partial-") == std::string::npos) continue;
      std::fstream file(entry.path(), std::ios::in | std::ios::out | std::ios::ate);
      const auto words = static_cast<double>(file.tellp()) / sizeof(Word);
      // Until the header is there, the file may still grow.
      if (words < 1 || file.seekg(0).get() == 0) continue;
      file.seekp(static_cast<std::streamoff>(share * words) * sizeof(Word));
      file << std::string(sizeof(Word), '\0');
    }
  }
}

TEST_F(Batch, BytesThatGoBadDuringASaveLeaveTheEarlierCheckpoint) {
  const PauliSum op = Random(3).sum(16, 4, 3000, false);
  const Circuit circuit = tilted_ising(4, 2);
  Options options{.threshold = 1e-3, .checkpoint = folder(), .max_seconds = 0};
  EXPECT_THROW(propagate(op, circuit, options), Checkpointed);
  const auto state = std::filesystem::directory_iterator(folder())->path() / "state.paulium";
  const auto contents = [&] {
    return (std::ostringstream() << std::ifstream(state).rdbuf()).str();
  };
  const std::string earlier = contents();

  for (const auto& spoiled : {std::pair{0.0, "its header"},
                              {0.2, "the terms of rank 0"},
                              {0.5, "the terms of rank 1"},
                              {0.99, "the terms of rank 2"}}) {
    const auto observer = [&](const transport::LoopbackCall& /*call*/) {
      spoil_partial_file(folder(), spoiled.first);
    };
    const auto body = [&](const Comm& comm) {
      Options mine = options;
      mine.comm = comm;
      EXPECT_TRUE(throws<FileError>(std::string(spoiled.second) + " did not read back",
                                    [&] { propagate(op, circuit, mine); }));
    };
    transport::run_loopback(3, body, {.observer = observer});
    EXPECT_TRUE(contents() == earlier);
  }
  options.max_seconds.reset();
  const Result resumed = propagate(op, circuit, options);
  EXPECT_GT(resumed.stats.resumed_from_gate, 0);
  EXPECT_TRUE(same_bits(resumed.op, propagate(op, circuit, {.threshold = 1e-3}).op));
}

/// A rank can only outlive a failure if it has made its last call. So the test ends with a barrier,
/// and a failure must end every rank unless the failing one has entered that barrier.
TEST_F(Batch, AFailureAtAnyTransportCallEndsEveryRank) {
  constexpr int kRanks = 3;
  const auto job = [](const Comm& comm) {
    return propagate(central_zz(2), tilted_ising(2, 1),
                     {.max_terms = 9, .threads = 2, .comm = comm});
  };
  const Result expected = job({});
  long before_the_barrier = 0;
  for (long victim = 0;; ++victim) {
    std::atomic<long> calls = 0;
    std::atomic<int> failed_rank = -1;
    std::array<std::atomic<bool>, kRanks> in_barrier{};
    std::array<std::atomic<bool>, kRanks> ended{};
    std::atomic<bool> failed_in_barrier = false;
    const auto observer = [&](const transport::LoopbackCall& call) {
      if (calls++ != victim) return;
      failed_rank = call.rank;
      failed_in_barrier = in_barrier[call.rank].load();
      throw std::runtime_error("injected");
    };
    const auto body = [&](const Comm& comm) {
      try {
        const Result result = job(comm);
        EXPECT_EQ(result.op.size(), expected.op.size());
        EXPECT_NEAR(result.error_bound, expected.error_bound, 1e-12);
        in_barrier[comm.rank()] = true;
        comm.check_others();
      } catch (const std::runtime_error& error) {
        EXPECT_TRUE(std::string(error.what()).ends_with(": injected")) << error.what();
        ended[comm.rank()] = true;
      }
    };
    transport::run_loopback(kRanks, body, {.observer = observer});
    if (failed_rank < 0) break;
    for (int rank = 0; rank < kRanks; ++rank) {
      EXPECT_TRUE(ended[rank] || (failed_in_barrier && rank != failed_rank))
          << "rank " << rank << " went on after call " << victim;
    }
    before_the_barrier += failed_in_barrier ? 0 : 1;
  }
  EXPECT_GT(before_the_barrier, 500);
}

TEST_F(Batch, NoRankEverReceivesTheWholeSum) {
  constexpr int kRanks = 8;
  constexpr std::size_t kTerms = 200'000;
  std::atomic<std::size_t> largest = 0;
  std::vector<std::size_t> received(kRanks);
  transport::LoopbackOptions network;
  network.observer = [&](const transport::LoopbackCall& call) {
    if (call.kind != transport::LoopbackCall::Kind::receive) return;
    received[call.rank] += call.bytes;
    if (call.bytes > largest) largest = call.bytes;
  };
  constexpr std::size_t kShare = kTerms * 16 / kRanks;
  const auto body = [&](const Comm& comm) {
    const PauliSum op = propagate(central_zz(6), tilted_ising(6, 14),
                                  {.threshold = 1e-6, .max_terms = kTerms, .comm = comm})
                            .op;
    ASSERT_EQ(op.size(), kTerms);
    const std::size_t before = received[comm.rank()];
    op.save(folder() / "sum");
    EXPECT_LT(received[comm.rank()] - before, 10'000);
  };
  transport::run_loopback(kRanks, body, network);
  EXPECT_LT(largest, kShare / 4);
  EXPECT_EQ(load(folder() / "sum").size(), kTerms);
}

TEST_F(Batch, SixtyFourRanksShareTheIsingBenchmarkEvenly) {
  transport::run_loopback(64, [](const Comm& comm) {
    const Result result =
        propagate(central_zz(12), tilted_ising(12, 16), {.threshold = 1e-6, .comm = comm});
    EXPECT_EQ(result.op.size(), 931'078);
    EXPECT_LT(result.stats.imbalance, 1.15);
    EXPECT_LT(result.op.local_size(), 1.15 * 931'078 / 64);
    if (comm.rank() == 0) RecordProperty("imbalance", std::to_string(result.stats.imbalance));
  });
}

TEST_F(Batch, AnyRankCountReadsWhatAnotherWrote) {
  const PauliSum op = Random(2).sum(300, 40, 4000, true);
  for (const int writers : {1, 4}) {
    transport::run_loopback(writers,
                            [&](const Comm& comm) { op.distribute(comm).save(folder() / "sum"); });
    for (const int readers : {1, 3}) {
      transport::run_loopback(readers, [&](const Comm& comm) {
        EXPECT_TRUE(same_bits(load(folder() / "sum", comm).gather(), op));
      });
    }
  }
}

}  // namespace paulium::test
