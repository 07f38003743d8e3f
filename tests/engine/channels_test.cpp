// Matrix gates and noise, in every kind of stage.
#include <numeric>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"

namespace paulium::test {
namespace {

std::vector<int> first_qubits(std::size_t count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Circuit noisy_ising(std::size_t side, std::size_t steps) {
  const auto sites = first_qubits(side * side);
  return tilted_ising(side, 1).depolarize(0.002, sites).amplitude_damping(0.002, sites) * steps;
}

Circuit brickwork(Random& random, int qubits, int depth, double strength) {
  Circuit circuit(qubits);
  for (int layer = 0; layer < depth; ++layer) {
    for (int q = layer % 2; q + 1 < qubits; q += 2) {
      circuit.unitary(random.kraus(2, 1, strength)[0], {q, q + 1});
    }
  }
  return circuit;
}

}  // namespace

TEST(Kernels, ChannelsMatchTheReferenceAtEachLevelAndWordCount) {
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    for (const std::size_t qubits : {7, 40, 90, 120, 170}) {
      SCOPED_TRACE(level + ", " + std::to_string(qubits) + " qubits");
      Random random(qubits);
      const Circuit circuit =
          random.with_channels(random.layers(qubits, 1, 0.4), Random::kPauliNoise) +
          random.with_channels(random.circuit(qubits, 12, 0.4), Random::kEveryChannel - 1, 3);
      for (unsigned seed = 0; seed < 2; ++seed) {
        expect_reference(random.sum(qubits, 2 * qubits, 3, seed == 1) * 10.0, circuit,
                         written_order(3 * seed, 0.01));
      }
    }
  }
}

TEST(Channels, MatchTheReferenceUnderEachCut) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = 5 + seed % 5;
    const std::size_t kinds =
        std::array{Random::kPauliNoise, Random::kAndDamping, Random::kEveryChannel}[seed % 3];
    const Circuit clean = random.layers(qubits, 2, 0.5) + random.circuit(qubits, 20, 0.5);
    Options options = written_order(seed, 2e-3);
    if (seed % 7 == 0) options.max_weight = 4;
    expect_reference(random.sum(qubits, 3, 6, seed % 2 == 1) * 5.0,
                     random.with_channels(clean, kinds, seed < 15 ? 1 : 16), options);
  }
}

TEST(Channels, ReorderingChangesNothingWithoutTruncation) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const PauliSum op = random.sum(5, 3, 3, seed % 2 == 1);
    const Circuit circuit = random.with_channels(random.circuit(5, 40, 3), 5 + seed % 5);
    Options options = written_order(seed, 0);
    const Reference expected = reference_propagate(op, circuit, options);
    options.reorder = true;
    EXPECT_TRUE(
        agree(labelled(propagate(op, circuit, options).op, 5), expected.terms, 1e-12, false));
  }
}

TEST(Channels, LayersKeepTheirOrder) {
  Random random(1);
  for (const Picture picture : {Picture::heisenberg, Picture::schrodinger}) {
    expect_reference(central_zz(4), noisy_ising(4, 5), {.threshold = 1e-5, .picture = picture});
    expect_reference("Z6", brickwork(random, 14, 6, 0.3), {.threshold = 1e-3, .picture = picture});
  }
}

TEST(Channels, PauliNoiseAddsNoStage) {
  const Circuit clean = tilted_ising(5, 6);
  Circuit noisy(25);
  for (std::size_t k = 0; k < clean.size(); ++k) {
    const std::vector<Qubit> on = clean.gates()[k].generator.support();
    noisy += clean.slice(k, 1);
    noisy.pauli_channel({1e-4, 2e-4, 3e-4}, on);
    if (on.size() == 2) noisy.depolarize2(1e-3, Edge(on[0], on[1]));
  }
  const Options options{.threshold = 1e-5};
  EXPECT_LE(propagate(central_zz(5), noisy, options).stats.stages,
            propagate(central_zz(5), clean, options).stats.stages);
  expect_reference(central_zz(5), noisy, options);
}

TEST(Channels, GiveTheSameBitsAtEachLevelAndOnAnyRanks) {
  Random random(2);
  const std::vector<std::tuple<PauliSum, Circuit, Options>> jobs{
      {central_zz(6), noisy_ising(6, 11), {.threshold = 1e-6}},
      {"Z9", brickwork(random, 20, 7, 0.4), {.threshold = 3e-4}},
      {"Z9", brickwork(random, 20, 7, 0.4), {.max_terms = 20000}}};
  for (const auto& job : jobs) {
    const auto run = [&](const Comm& comm) {
      Options options = std::get<2>(job);
      options.comm = comm;
      options.threads = 1 + comm.rank();
      return propagate(std::get<0>(job), std::get<1>(job), options).op.gather();
    };
    const PauliSum alone = run({});
    ASSERT_GT(alone.size(), 15000);
    EXPECT_EQ(expectation(std::get<0>(job), std::get<1>(job), "0", std::get<2>(job)).value,
              alone.expectation("0"));
    transport::run_loopback(3, [&](const Comm& comm) { EXPECT_TRUE(same_bits(run(comm), alone)); });
    for (const std::string& level : simd_levels()) {
      const ScopedVariable simd("PAULIUM_SIMD", level);
      EXPECT_TRUE(same_bits(run({}), alone)) << level;
    }
  }
}

TEST(Gradient, GivesTheSameBitsAtEachLevelAndOnAnyRanks) {
  Random random(3);
  const Circuit circuit = noisy_ising(5, 4) + brickwork(random, 25, 1, 0.05) + tilted_ising(5, 5);
  const Gradient alone =
      gradient(central_zz(5), circuit, "0", {}, {.threshold = 1e-6, .threads = 1});
  ASSERT_GT(alone.stats.peak_terms, 20000);
  const auto expect_same = [&](const Comm& comm) {
    const Gradient other =
        gradient(central_zz(5), circuit, "0", {}, {.threshold = 1e-6, .threads = 2, .comm = comm});
    EXPECT_EQ(other.value, alone.value);
    EXPECT_EQ(other.gradient, alone.gradient);
  };
  transport::run_loopback(3, expect_same);
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    expect_same({});
  }
}

TEST(Gradient, SumsOverTheGatesOfAParameter) {
  const Parameter a("a");
  const Circuit circuit = Circuit(2).ry(2 * a + 0.1, 0).rx(0.2, 1).ry(-a / 2, 0);
  const Gradient result = gradient("X0", circuit, "0", {{"a", 0.4}});
  EXPECT_NEAR(result.value, std::sin(0.7), 1e-14);
  EXPECT_NEAR(result.by_parameter.at("a"), 1.5 * std::cos(0.7), 1e-14);
}

}  // namespace paulium::test
