// Terms on disk. A size switch sends tiny sums there.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {

namespace fs = std::filesystem;

class Spill : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  Options spilling(Options options) const {
    options.max_memory = 64'000'000;
    options.spill = folder / std::to_string(options.comm.rank());
    return options;
  }
  std::ptrdiff_t files() const {
    const fs::recursive_directory_iterator all(folder);
    return std::count_if(begin(all), end(all), [](const auto& e) { return e.is_regular_file(); });
  }

  fs::path folder = testing::TempDir() + "spill-" + std::to_string(getpid());
  ShrunkSwitches shrunk{{&speed_switches.spilled_blocks, 1}};
  PauliSum zz = central_zz(4);
  Circuit quench = tilted_ising(4, 9);
};

/// While it lives, writing past this many bytes of a file fails, as on a full disk.
class SmallDisk {
 public:
  explicit SmallDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

TEST_F(Spill, EveryKindOfStageMatchesTheReference) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed == 5 ? 40 : 7;
    const Circuit clean = random.layers(qubits, 2, 0.5) + random.circuit(qubits, 24, 0.4);
    const Circuit circuit =
        seed % 3 == 0 ? clean : random.with_channels(clean, Random::kEveryChannel, 8);
    const PauliSum op = random.sum(qubits, 4, 30, seed == 3);
    const Options options = spilling(written_order(seed, seed == 5 ? 0.05 : 0.01));
    expect_reference(op, circuit, options);
  }
}

TEST_F(Spill, TheCosetsOfALargeTableTakeTurns) {
  engine::speed_switches.list_terms.size = 40;
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed == 5 ? 200 : 7;
    const Circuit clean = random.circuit(qubits, 40, 0.4);
    const Circuit circuit =
        seed % 2 == 0 ? clean : random.with_channels(clean, Random::kEveryChannel, 8);
    const PauliSum op = random.sum(qubits, 60, 6, seed == 3);
    Options options{.threshold = 0.01, .sample = seed == 2};
    if (seed == 4) options.max_weight = 5;
    EXPECT_TRUE(same_bits(propagate(op, circuit, spilling(options)).op,
                          propagate(op, circuit, options).op));
  }
  EXPECT_TRUE(engine::speed_switches.list_terms.taken);
}

TEST_F(Spill, AnyRuleGivesTheSameBitsOnThreadsAndRanks) {
  const TermFunction halve = [](const TermBlock& block) {
    for (Complex& value : block.coefficients) value *= std::abs(value) < 1e-5 ? 0.5 : 1;
  };
  const std::vector<Options> rules{{.threshold = 1e-6},
                                   {.threshold = 1e-7, .max_terms = 3000},
                                   {.threshold = 1e-6, .sample = true},
                                   {.threshold = 1e-6, .max_error = 0.05},
                                   {.threshold = 1e-6, .rule = halve}};
  for (const Options& rule : rules) {
    const Result expected = propagate(zz, quench, rule);
    for (const int ranks : {1, 3}) {
      transport::run_loopback(ranks, [&](const Comm& comm) {
        Options options = rule;
        options.threads = 2;
        options.comm = comm;
        const Result result = propagate(zz, quench, spilling(options));
        EXPECT_GT(result.stats.bytes_spilled, 0);
        EXPECT_FALSE(result.stats.memory_limited);
        EXPECT_TRUE(same_bits(result.op.gather(), expected.op));
      });
    }
  }
}

TEST_F(Spill, ASumOnDiskActsLikeAnyOther) {
  const PauliSum plain = propagate(zz, quench, {.threshold = 1e-6}).op;
  const PauliSum other = propagate(zz, tilted_ising(4, 8), {.threshold = 1e-6}).op;
  transport::run_loopback(2, [&](const Comm& comm) {
    const PauliSum kept = propagate(zz, quench, spilling({.threshold = 1e-6, .comm = comm})).op;
    EXPECT_EQ(kept.size(), plain.size());
    EXPECT_EQ(kept.expectation("+"), plain.expectation("+"));
    EXPECT_EQ(kept.overlap(zz), plain.overlap(zz));
    EXPECT_EQ(kept.overlap(other), plain.overlap(other));
    EXPECT_EQ(kept.overlap(kept), plain.overlap(plain));
    EXPECT_EQ(kept.norm(), plain.norm());
    EXPECT_EQ(kept[PauliString("Z9 Z10")], plain[PauliString("Z9 Z10")]);
    EXPECT_TRUE(same_bits((kept * 2.0 - other).gather(), plain * 2.0 - other));
    EXPECT_TRUE(
        same_bits(kept.truncate({.max_terms = 99}).gather(), plain.truncate({.max_terms = 99})));
    EXPECT_TRUE(same_bits(multiply(zz, kept).gather(), multiply(zz, plain)));
    const Circuit more = tilted_ising(4, 1);
    EXPECT_TRUE(same_bits(propagate(kept, more, {.threshold = 1e-5}).op.gather(),
                          propagate(plain, more, {.threshold = 1e-5}).op));
    kept.save(folder / "saved");
  });
  EXPECT_TRUE(same_bits(load(folder / "saved"), plain));
}

TEST_F(Spill, TheFileGoesWithTheLastCopyOfTheSum) {
  std::optional<PauliSum> kept = propagate(zz, quench, spilling({.threshold = 1e-6})).op;
  std::optional<PauliSum> copy = kept;
  const Complex value = kept->expectation("0");
  EXPECT_EQ(files(), 1);
  kept.reset();
  // Another run clears what a killed one left, but not a file in use, nor the user's own.
  std::ofstream(folder / "0" / "paulium-spill-12.scratch") << "left";
  std::ofstream(folder / "0" / "paulium-spill-notes.scratch") << "mine";
  EXPECT_EQ(expectation(zz, quench, "0", spilling({.threshold = 1e-6})).value, value);
  EXPECT_EQ(files(), 2);
  EXPECT_EQ(copy->expectation("0"), value);
  copy.reset();
  EXPECT_EQ(files(), 1);
  EXPECT_TRUE(fs::exists(folder / "0" / "paulium-spill-notes.scratch"));
}

TEST_F(Spill, AFullDiskIsAnErrorOnEveryRank) {
  transport::run_loopback(2, [&](const Comm& comm) {
    std::optional<SmallDisk> disk;
    Options options = spilling({.threshold = 1e-6, .comm = comm});
    options.progress = [&](const Progress& progress) {
      if (comm.rank() == 0 && progress.terms > 2000 && !disk) disk.emplace(1 << 14);
    };
    EXPECT_TRUE(throws<FileError>("cannot write " + folder.string(),
                                  [&] { propagate(zz, quench, options); }));
  });
  EXPECT_EQ(files(), 0);
}

TEST_F(Spill, ACheckpointResumesWithAnotherBudgetAndFolder) {
  Options options = spilling({.threshold = 1e-6, .checkpoint = folder / "checkpoints"});
  StopSource source;
  options.checkpoint_token = source.get_token();
  options.progress = [&](const Progress& progress) {
    if (progress.terms > 5000) source.request_stop();
  };
  EXPECT_THROW(propagate(zz, quench, options), Checkpointed);
  const Result resumed = propagate(zz, quench,
                                   {.threshold = 1e-6,
                                    .max_memory = 32'000'000,
                                    .checkpoint = options.checkpoint,
                                    .spill = folder / "other"});
  EXPECT_GT(resumed.stats.resumed_from_gate, 0);
  EXPECT_LT(resumed.stats.resumed_from_gate, quench.size());
  EXPECT_TRUE(same_bits(resumed.op, propagate(zz, quench, {.threshold = 1e-6}).op));
}

}  // namespace paulium::test
