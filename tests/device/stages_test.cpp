// Stages on a device give the CPU's bits, and the figures of the gate-by-gate reference.
#include <array>
#include <numeric>

#include "support/errors.hpp"
#include "support/on_device.hpp"

namespace paulium::test {

TEST_F(OnDevice, RandomCircuitsOfAnyWidthGiveTheSameBits) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = std::array{5, 9, 33, 70, 150, 330}[seed % 6];
    Circuit circuit = random.layers(qubits, 2, 0.7) + random.circuit(qubits, 50, 0.7);
    if (seed % 4 >= 2) circuit = random.with_channels(circuit, Random::kPauliNoise, 1 + seed % 5);
    Options options = written_order(seed / 6, qubits == 5 ? 0 : 3e-3);
    options.reorder = seed % 5 < 2;
    const Stats stats =
        expect_same_bits(random.sum(qubits, qubits / 2, 6, false), circuit, options);
    EXPECT_GT(stats.device_stages, 0);
    // Once they are there, the terms come back only at the end.
    EXPECT_EQ(counts.downloads, seed + 1);
  }
  EXPECT_EQ(counts.batches, 0);
}

TEST_F(OnDevice, TermsAndErrorFiguresAreThoseOfTheReference) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Circuit clean = random.layers(7, 2, 0.6) + random.circuit(7, 30, 0.6);
    expect_reference(random.sum(7, 4, 10, false),
                     random.with_channels(clean, Random::kPauliNoise, 4),
                     on_device(written_order(seed, 0.004)));
  }
  EXPECT_GT(counts.rounds, 0);
}

TEST_F(OnDevice, EveryWeightIsObeyed) {
  unsigned seed = 0;
  for (const Weight weight : {Weight::pauli, Weight::xy, Weight::majorana}) {
    for (const std::size_t qubits : {8, 45, 80}) {
      SCOPED_TRACE(seed);
      Random random(++seed);
      const PauliSum op = random.sum(qubits, 3, 40, false);
      const Circuit circuit = random.layers(qubits, 2, 0.7).depolarize(0.1, {0, 1, 2}) +
                              random.circuit(qubits, 40, 0.7);
      const std::size_t most = weight == Weight::majorana ? qubits : 4;
      const std::size_t unweighed = propagate(op, circuit, {.threshold = 0.003}).op.size();
      for (const Options& options :
           {Options{.threshold = 0.003, .max_weight = most, .weight = weight},
            Options{.threshold = 0.003, .weight = weight, .weight_decay = 1 - 0.8 / most}}) {
        EXPECT_GT(expect_same_bits(op, circuit, options).device_stages, 0);
        EXPECT_LT(propagate(op, circuit, options).op.size(), unweighed);
      }
    }
  }
}

TEST_F(OnDevice, MajoranaWeightsCountTheModesThatHaveNoSlot) {
  Circuit circuit(400);
  for (int step = 0; step < 3; ++step)
    circuit.rxx(0.4, Pairs{{3, 90}, {200, 399}})
        .ryy(0.5, Pairs{{90, 200}})
        .rz(0.3, {3, 90, 200, 399});
  for (const std::size_t most : {4, 180, 400, 620}) {
    const Options options{.max_weight = most, .weight = Weight::majorana};
    EXPECT_GT(expect_same_bits("Z90 + Z3 Z399", circuit, options).device_stages, 0);
  }
}

TEST_F(OnDevice, LongLayersWithNoiseBetweenTheirGatesGiveTheSameBits) {
  Circuit step(100);
  for (const auto& [a, b] : lattices::square(10, 10))
    step.rzz(0.3, Pairs{{a, b}}).depolarize(0.01, a);
  for (int site = 0; site < 100; ++site) step.rx(0.4, site).dephase(0.02, (site + 1) % 100);
  step.damp_weight(0.2, 3);
  PauliSum op;
  for (int site = 0; site < 100; site += 3) op = op + PauliSum("Z" + std::to_string(site));
  const Stats stats = expect_same_bits(op, step * 3, {.threshold = 0.002, .reorder = false});
  EXPECT_GT(stats.peak_terms, 1000);
  EXPECT_GE(stats.device_stages + 1, stats.stages);
}

TEST_F(OnDevice, ASubnormalThresholdCutsTheSameTerms) {
  std::vector<int> all(12);
  std::iota(all.begin(), all.end(), 0);
  const Circuit step = Circuit(12).rzz(0.8, lattices::chain(12)).rx(0.7, all).rz(0.5, all);
  const Options options{.threshold = 1e-323, .reorder = false};
  EXPECT_GT(expect_same_bits(PauliSum("Z6") * 1e-320, step * 5, options).peak_terms, 9000);
}

TEST_F(OnDevice, ASumMayVanish) {
  const Circuit circuit = tilted_ising(3, 2) +
                          Circuit(9).depolarize(0.75, {0, 1, 2, 3, 4, 5, 6, 7, 8}) +
                          tilted_ising(3, 3);
  EXPECT_GT(expect_same_bits("Z4", circuit, {.threshold = 1e-4}).device_stages, 0);
  EXPECT_EQ(expectation("Z4", circuit, "0", on_device({.threshold = 1e-4})).value, 0.0);
}

TEST_F(OnDevice, ValuesInProductStatesHaveTheSameBits) {
  const ShrunkSwitches skips_terms{{&method_switches.shortcut_terms, 1}};
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed % 2 == 0 ? 7 : 40;
    std::vector<Bloch> vectors;
    std::string letters;
    for (std::size_t q = 0; q < qubits; ++q) {
      vectors.push_back({random.uniform(0.55), random.uniform(0.55), random.uniform(0.55)});
      letters += "01+-rl"[random.below(6)];
    }
    const State state = seed % 3 == 0 ? State(vectors) : State(seed % 3 == 1 ? letters : "0");
    const PauliSum op = random.sum(qubits, 2, 60, false) + PauliSum("0.25 I");
    const Circuit circuit = random.with_channels(
        random.layers(qubits, 2, 0.5) + random.circuit(qubits, 30, 0.5), Random::kPauliNoise, 9);
    const Options options{.threshold = 0.003};
    const Expectation found = expectation(op, circuit, state, on_device(options));
    EXPECT_EQ(found.value, expectation(op, circuit, state, options).value);
    EXPECT_GT(found.stats.device_stages, 0);
  }
}

TEST_F(OnDevice, TermsStayThereForValuesAndSeries) {
  const Options options{.threshold = 1e-5};
  const Recording recording{.state = State("0")};
  const Series expected = time_series(central_zz(6), tilted_ising(6, 1), 12, recording, options);
  const Series found =
      time_series(central_zz(6), tilted_ising(6, 1), 12, recording, on_device(options));
  EXPECT_EQ(found.values, expected.values);
  EXPECT_TRUE(same_bits(found.op, expected.op));
  EXPECT_EQ(found.stats.device_stages, found.stats.stages);
  EXPECT_EQ(counts.downloads, 1);

  const Expectation last = expectation(central_zz(6), tilted_ising(6, 12), "0", on_device(options));
  EXPECT_EQ(last.value, expectation(central_zz(6), tilted_ising(6, 12), "0", options).value);
  EXPECT_EQ(counts.downloads, 1);
}

TEST_F(OnDevice, OtherStatesAndOverlapsAreTakenOnTheHost) {
  const Circuit step = tilted_ising(3, 1);
  const std::vector<State> states{"+", StabilizerState({"X0 X4", "Z0 Z4", "Z5"}), "0"};
  const std::vector<PauliSum> ops{"Z4", "Z0 Z4", "X4"};
  const Options options{.threshold = 1e-4};
  const Expectations found = expectations(ops, step * 5, states, on_device(options));
  EXPECT_EQ(found.values, expectations(ops, step * 5, states, options).values);
  EXPECT_EQ(found.stats.device_stages, found.stats.stages);
  for (const Recording& recording : {Recording{.state = states[1]}, Recording{.overlaps = ops}}) {
    const Series series = time_series("Z4", step, 5, recording, on_device(options));
    const Series expected = time_series("Z4", step, 5, recording, options);
    EXPECT_EQ(series.values, expected.values);
    EXPECT_EQ(series.overlaps, expected.overlaps);
  }
}

TEST_F(OnDevice, OtherStagesRunOnTheCpuAndAreCounted) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Circuit clean = random.layers(8, 2, 0.5) + random.circuit(8, 30, 0.5);
    const PauliSum op = random.sum(8, 3, 8, false);
    const Circuit circuit = clean + random.with_channels(clean, Random::kEveryChannel, 3) + clean;
    const Stats stats = expect_same_bits(op, circuit, {.threshold = 0.003});
    EXPECT_GT(stats.device_stages, 0);
    EXPECT_LT(stats.device_stages, stats.stages);
    EXPECT_EQ(expect_same_bits(op * Complex(1, 1), clean, {.threshold = 0.01}).device_stages, 0);
    EXPECT_EQ(expect_same_bits(op, clean, {.threshold = 0.03, .sample = true}).device_stages, 0);
  }
  const Options centered{.threshold = 1e-6, .basis = Basis::centered};
  const Expectation found = expectation("Z4", tilted_ising(3, 6), "0", on_device(centered));
  EXPECT_EQ(found.value, expectation("Z4", tilted_ising(3, 6), "0", centered).value);
  EXPECT_EQ(found.stats.device_stages, 0);
}

TEST_F(OnDevice, StagesBetweenMergesRunThere) {
  const Options options{.threshold = 1e-4, .symmetry = Symmetry::automatic()};
  const Expectation found = expectation("Z12", tilted_ising(5, 8), "0", on_device(options));
  EXPECT_EQ(found.value, expectation("Z12", tilted_ising(5, 8), "0", options).value);
  EXPECT_EQ(found.stats.symmetry_order, 8);
  EXPECT_GT(found.stats.device_stages, 0);
}

TEST_F(OnDevice, SmallSumsStayOnTheCpu) {
  const auto run = [] {
    return expect_same_bits(central_zz(4), tilted_ising(4, 8), {.threshold = 1e-5});
  };
  device_switches = {};
  EXPECT_EQ(run().device_stages, 0);
  EXPECT_EQ(counts.launches, 0);
  const ScopedVariable least("PAULIUM_GPU_TERMS", "1000");
  const Stats stats = run();
  EXPECT_GT(stats.device_stages, 0);
  EXPECT_LT(stats.device_stages, stats.stages);
  const ScopedVariable wrong("PAULIUM_GPU_TERMS", "1e5");
  EXPECT_TRUE(throws("PAULIUM_GPU_TERMS must be a whole number", run));
}

}  // namespace paulium::test
