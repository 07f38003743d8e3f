#include <filesystem>
#include <numeric>

#include "methods/centered/centered_job.hpp"
#include "paulium/transport/loopback.hpp"
#include "support/centered_reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

Options centered(Options options = {}) {
  options.basis = Basis::centered;
  return options;
}

/// Pure and mixed.
State random_product(Random& random, std::size_t qubits) {
  std::vector<Bloch> vectors(qubits);
  for (Bloch& vector : vectors) {
    vector = {random.uniform(1), random.uniform(1), random.uniform(1)};
    const double length = std::hypot(vector[0], vector[1], vector[2]);
    const double wanted = std::array{1.0, 1.0, 0.7, 0.0}[random.below(4)];
    for (double& component : vector) component *= wanted / length;
  }
  return vectors;
}

/// Gates and channels on one to three qubits that lie near each other.
Circuit local_circuit(Random& random, std::size_t qubits, std::size_t gates) {
  Circuit circuit(qubits);
  while (circuit.size() < gates) {
    const auto a = static_cast<std::int64_t>(random.below(qubits - 3));
    const auto b = a + 1 + static_cast<std::int64_t>(random.below(2));
    circuit.ry(random.uniform(1), a).rzz(random.uniform(0.5), {b, a});
    const std::size_t kind = random.below(8);
    if (kind == 0) circuit.cx({a, b});
    if (kind == 1) circuit.amplitude_damping(0.1, b).rxx(0.3, {a, b});
    if (kind == 2) circuit.kraus(random.kraus(2, 2, 0.2), {b, a});
    if (kind == 3) circuit.kraus(random.kraus(3, 1, 0.1), {a + 3, a, b});
  }
  return circuit;
}

/// After each stage, the engine has the reference's terms. Returns the most that it had.
std::size_t expect_centered_reference(const PauliSum& op, const Circuit& circuit,
                                      const State& state, const Options& options) {
  const ShrunkSwitches restored{};
  // At most five gates in each.
  method_switches.matrix_bytes.size = 10'000;
  const engine::CenteredCircuit bases({&op, 1}, circuit, 1, state, options, {});
  engine::CenteredJob job(op, bases, 1, options, {});
  CenteredReference reference(op, circuit.num_qubits(), options.threshold);
  std::size_t most = 0;
  job.start();
  while (!job.finished()) {
    const engine::Program& program = job.program();
    std::size_t done = job.loop().place().position;
    job.step();
    const std::size_t end =
        &program == &job.program() ? job.loop().place().position : program.size();
    for (; done < end; ++done) reference.apply(*program[done].centered);
    const LabelledTerms found = labelled(job.loop().terms().copy(), circuit.num_qubits());
    EXPECT_TRUE(agree(found, reference.terms(), 1e-12));
    most = std::max(most, found.size());
  }
  const Expectation result = expectation(op, circuit, state, options);
  EXPECT_NEAR(result.value.real(), reference.value(), 1e-12);
  EXPECT_GE(result.discarded_norm + 1e-12, reference.discarded_norm());
  EXPECT_LE(result.discarded_norm, 4 * reference.discarded_norm() + 1e-12);
  double most_error = std::abs(result.value);
  for (const Term& term : op.terms()) most_error += std::abs(term.coefficient);
  EXPECT_GE(result.error_bound + 1e-12, std::min(reference.error_bound(), most_error));
  return most;
}

void expect_same_value(const Expectation& found, const Expectation& expected) {
  EXPECT_EQ(found.value, expected.value);
  EXPECT_NEAR(found.error_bound / expected.error_bound, 1, 1e-10);
  EXPECT_NEAR(found.discarded_norm / expected.discarded_norm, 1, 1e-10);
}

}  // namespace

TEST(Kernels, CenteredGatesMatchTheReferenceAtEachLevelAndWordCount) {
  for (const std::size_t qubits : {7, 40, 90, 120, 150, 170}) {
    Random random(qubits);
    PauliSum op = random.sum(qubits, 2, 3, false);
    for (Qubit qubit = 0; qubit < qubits; ++qubit)
      op = op + 0.1 * PauliSum(PauliString(Letter::Z, qubit));
    const Circuit circuit = local_circuit(random, qubits, 30);
    const State state = random_product(random, qubits);
    const Options options = centered({.threshold = 3e-3});
    const Expectation expected = expectation(op, circuit, state, options);
    for (const std::string& level : simd_levels()) {
      SCOPED_TRACE(level + ", " + std::to_string(qubits) + " qubits");
      const ScopedVariable simd("PAULIUM_SIMD", level);
      expect_same_value(expectation(op, circuit, state, options), expected);
    }
    EXPECT_GT(expect_centered_reference(op, circuit, state, options), qubits / 2);
  }
}

TEST(Centered, MatchesTheReferenceTermByTerm) {
  std::size_t terms = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = 5 + seed % 4;
    terms += expect_centered_reference(
        random.sum(qubits, 3, 4, false), local_circuit(random, qubits, 50),
        random_product(random, qubits),
        centered({.threshold = seed % 2 == 0 ? 1e-3 : 1e-4, .reorder = seed < 4, .seed = seed}));
  }
  EXPECT_GT(terms, 2000);
}

TEST(Centered, TheSizesOfStagesAndBucketsChangeNoBit) {
  const auto run = [] {
    return expectation(central_zz(4), tilted_ising(4, 8), "0", centered({.threshold = 1e-8}));
  };
  const Expectation expected = run();
  ASSERT_GT(expected.stats.peak_terms, 500);
  using Setting = ShrunkSwitches::Setting;
  for (const Setting setting : {Setting{&method_switches.centered_coset, 8},
                                {&method_switches.matrix_bytes, 1},
                                {&method_switches.giant_coset, 4},
                                {&speed_switches.bucket_rows, 2},
                                {&speed_switches.large_term_list, 1},
                                {&speed_switches.staging_words, 1}}) {
    const ShrunkSwitches shrunk{setting, {&method_switches.bin_rows, 16}};
    expect_same_value(run(), expected);
  }
}

TEST(Centered, AnyRanksAndThreadsGiveTheSameBits) {
  const ShrunkSwitches shrunk{{&method_switches.centered_coset, 200},
                              {&method_switches.bin_rows, 64}};
  const PauliSum op = central_zz(6) + PauliSum("0.3 X14") * Complex(1, 1);
  for (const Options& limits : {Options{.threshold = 2e-7}, Options{.max_terms = 300}}) {
    const auto run = [&](const Comm& comm, int threads) {
      Options options = centered(limits);
      options.comm = comm;
      options.threads = threads;
      return expectation(op.distribute(comm), tilted_ising(6, 5), "+", options);
    };
    const Expectation alone = run({}, 1);
    ASSERT_GE(alone.stats.peak_terms, 300);
    for (const int ranks : {2, 3}) {
      transport::run_loopback(ranks,
                              [&](const Comm& comm) {
                                const Expectation found = run(comm, 1 + comm.rank() % 3);
                                expect_same_value(found, alone);
                                EXPECT_GT(found.stats.bytes_sent, 0);
                              },
                              {.shuffle_seed = ranks});
    }
  }
}

TEST(Centered, RanksMayOutnumberTheBatchesOfTheGuide) {
  const auto run = [](const Comm& comm) {
    return expectation("Z4", tilted_ising(3, 4), "+", centered({.threshold = 1e-4, .comm = comm}));
  };
  const Expectation alone = run({});
  transport::run_loopback(11, [&](const Comm& comm) { expect_same_value(run(comm), alone); });
}

TEST(Centered, ARunThatStopsAfterEachStageEndsWithTheSameBits) {
  const std::filesystem::path folder = testing::TempDir() + "centered-" + std::to_string(getpid());
  for (const Options& limits :
       {Options{.threshold = 1e-7}, Options{.threshold = 1e-8, .max_terms = 200}}) {
    Options options = centered(limits);
    const Expectation expected = expectation(central_zz(4), tilted_ising(4, 9), "0", options);
    options.checkpoint = folder;
    options.max_seconds = 0;
    std::size_t stops = 0;
    for (bool done = false; !done;) {
      try {
        expect_same_value(expectation(central_zz(4), tilted_ising(4, 9), "0", options), expected);
        done = true;
      } catch (const Checkpointed&) {
        ++stops;
      }
    }
    EXPECT_GT(stops, 2);
  }
  std::filesystem::remove_all(folder);
}

/// Small rotations, with noise.
TEST(Centered, TheGuideFollowsTheTrueMeans) {
  const std::vector<int> sites{0, 1, 2, 3, 4, 5};
  const Circuit step = Circuit(6)
                           .rzz(0.2, lattices::square(2, 3))
                           .rx(0.25, sites)
                           .amplitude_damping(0.03, sites)
                           .dephase(0.02, sites);
  const PauliSum op("X4 + Z4");
  const engine::CenteredCircuit bases({&op, 1}, step, 8, "0", centered(), {});
  for (std::size_t steps = 1; steps <= 8; ++steps) {
    // The first map takes the qubit's Pauli matrices to their means, and to letters.
    const Transfer entry = bases.entry(std::vector<Qubit>{4}, steps).maps[0].matrix();
    for (const Letter letter : {Letter::X, Letter::Y, Letter::Z}) {
      const double truth = expectation(PauliString(letter, 4), step * steps).value.real();
      EXPECT_NEAR(entry(0, static_cast<unsigned>(letter)), truth, 0.06) << steps;
    }
  }
}

}  // namespace paulium::test
