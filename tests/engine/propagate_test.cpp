#include <numeric>

#include "support/errors.hpp"
#include "support/reference.hpp"

namespace paulium::test {

TEST(Kernels, EachLevelMatchesTheReferenceAtEachWordCount) {
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    ASSERT_EQ(propagate("X0", Circuit(1)).stats.simd, level);
    for (const std::size_t qubits : {7, 40, 90, 120, 170}) {
      for (unsigned seed = 0; seed < 2; ++seed) {
        SCOPED_TRACE(level + ", " + std::to_string(qubits) + " qubits");
        Random random(seed);
        const PauliSum op = random.sum(qubits, 2 * qubits, 3, seed == 1);
        expect_reference(op, random.layers(qubits, 2, 0.6) + random.circuit(qubits, 15, 0.6),
                         written_order(seed, 0.02));
      }
    }
  }
}

TEST(Propagate, MatchesTheReferenceOnBothSidesOfEachWidth) {
  for (const std::size_t qubits :
       {2, 3, 9, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025}) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      SCOPED_TRACE(std::to_string(qubits) + " qubits, seed " + std::to_string(seed));
      Random random(100 * qubits + seed);
      // Heavy strings, so that rows really have this many qubits.
      const PauliSum op = random.sum(qubits, 2 * qubits, 4, seed % 2 == 1);
      expect_reference(op, random.circuit(qubits, 60, 0.7), written_order(seed, 0.02));
      expect_reference(op, random.layers(qubits, 3, 0.5), written_order(seed, 0.02));
    }
  }
}

TEST(Propagate, SlotsFollowALightOperatorThroughAWideCircuit) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    expect_reference(random.sum(150, 1, 3, false), random.circuit(150, 300, 0.3),
                     written_order(seed, 0.01));
  }
}

TEST(Propagate, MaxWeightCutsAfterEveryGate) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const std::size_t qubits = seed < 8 ? 10 : 70;
    Options options = written_order(seed, 1e-3);
    options.max_weight = 3 + seed % 3;
    expect_reference(random.sum(qubits, 4, 40, seed % 2 == 1),
                     random.layers(qubits, 2, 0.6) + random.circuit(qubits, 40, 0.6), options);
  }
}

TEST(Propagate, ReorderingChangesNothingWithoutTruncation) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const PauliSum op = random.sum(5, 3, 3, seed % 2 == 1);
    const Circuit circuit = random.circuit(5, 80, 3);
    Options options = written_order(seed, 0);
    const Reference expected = reference_propagate(op, circuit, options);
    options.reorder = true;
    EXPECT_TRUE(
        agree(labelled(propagate(op, circuit, options).op, 5), expected.terms, 1e-12, false));
  }
}

TEST(Propagate, ALayeredCircuitKeepsItsOrder) {
  expect_reference(central_zz(4), tilted_ising(4, 8), {.threshold = 1e-5});
}

TEST(Propagate, DoomedCosetsAreThoseThatTheReferenceLoses) {
  std::vector<int> all(16);
  std::iota(all.begin(), all.end(), 0);
  const Circuit step = Circuit(16).rx(0.7, all).rzz(-std::acos(0), lattices::square(4, 4));
  expect_reference("Z5", step * 5, {.threshold = 1e-3, .reorder = false});
}

TEST(Propagate, InterleavedAndSpelledOutLayersTakeNoMoreStages) {
  Circuit layered(30);
  Circuit spelled(30);
  for (int step = 0; step < 6; ++step) {
    for (int q = 0; q < 30; ++q) layered.rx(0.4, q);
    for (int q = 0; q < 30; ++q) layered.rz(0.3, q);
    for (int q = 0; q < 30; ++q) spelled.rx(0.4, q).rz(0.3, q);
    for (const Edge& edge : lattices::chain(30)) {
      layered.rzz(0.5, edge);
      spelled.cx(edge).rz(0.5, edge.second).cx(edge);
    }
  }
  const PauliSum op("Z3 + Z11 + Z18 + Z26");
  const Result plain = propagate(op, layered, {.threshold = 1e-4});
  const Result result = propagate(op, spelled, {.threshold = 1e-4});
  EXPECT_LE(result.stats.stages, plain.stats.stages);
  EXPECT_TRUE(same_bits(result.op, plain.op));
}

TEST(Propagate, AGiantCosetIsSplitAcrossStages) {
  constexpr int kQubits = 20;
  Circuit circuit(kQubits);
  for (int q = 0; q < kQubits; ++q) circuit.rx(0.3 + 0.02 * q, q);
  const PauliSum op(std::string(kQubits, 'Z'));
  const Result result = propagate(op, circuit);
  EXPECT_GT(result.stats.stages, 1);
  ASSERT_EQ(result.op.size(), 1 << kQubits);
  double expected = 1;
  for (int q = 0; q < kQubits; ++q)
    expected *= (q < 7 ? std::sin(0.3 + 0.02 * q) : std::cos(0.3 + 0.02 * q));
  EXPECT_NEAR(result.op["YYYYYYYZZZZZZZZZZZZZ"].real(), expected, 1e-15);

  // Now all terms start in one coset.
  const Result back = propagate(result.op, circuit.adjoint(), {.threshold = 1e-14});
  EXPECT_GT(back.stats.stages, 1);
  EXPECT_NEAR(back.op[std::string(kQubits, 'Z')].real(), 1, 1e-12);
}

TEST(Propagate, MoreThanSixtyFourGatesMayBeActive) {
  Circuit circuit(100);
  for (int q = 0; q < 100; ++q) circuit.rx(0.01 + 1e-4 * q, q);
  expect_reference(std::string(100, 'Z'), circuit, {.threshold = 2e-4});
}

TEST(Expectation, SkippingKeepsTheBitsAndSavesTerms) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    std::string state;
    while (state.size() < 12) state += "01+-rl"[random.below(6)];
    const PauliSum op = random.sum(12, 4, 20, seed % 2 == 1);
    Circuit circuit(12);
    for (int q = 0; q < 12; ++q) circuit.pauli_rotation(0.9, PauliString(Letter(1 + seed % 3), q));
    circuit += random.layers(12, 2, 0.8);
    const Result whole = propagate(op, circuit, {.threshold = 1e-4});
    const Expectation skipped = expectation(op, circuit, state, {.threshold = 1e-4});
    EXPECT_EQ(skipped.value, whole.op.expectation(state));
    EXPECT_LT(skipped.stats.peak_terms, whole.stats.peak_terms);
  }
}

TEST(Expectation, SkippingWaitsForTheCliffordsAndChannelsToCome) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Circuit start = random.circuit(8, 6, 0.8);
    if (seed % 2 == 1) start = random.with_channels(start, Random::kEveryChannel);
    const Circuit circuit =
        Circuit(8).h({0, 3, 5}).cx({{0, 1}, {5, 2}}) + start + random.layers(8, 2, 0.8);
    const PauliSum op = random.sum(8, 8, 3000, false);
    const Options options{.threshold = 1e-2};
    EXPECT_EQ(expectation(op, circuit, "0+r1-0l0", options).value,
              propagate(op, circuit, options).op.expectation("0+r1-0l0"));
  }
}

#ifdef __cpp_lib_jthread
TEST(Propagate, TakesAStandardStopToken) {
  std::stop_source source;
  const Options options{.stop_token = source.get_token()};
  EXPECT_NO_THROW(propagate(central_zz(3), tilted_ising(3, 1), options));
  source.request_stop();
  EXPECT_THROW(propagate(central_zz(3), tilted_ising(3, 1), options), Interrupted);
}
#endif

TEST(Propagate, StopsOnRequestAndReportsProgress) {
  StopSource source;
  std::vector<std::size_t> seen;
  Options options{.threshold = 1e-5, .stop_token = source.get_token()};
  options.progress = [&](const Progress& progress) {
    seen.push_back(progress.done);
    if (2 * progress.done > progress.total) source.request_stop();
  };
  EXPECT_THROW(propagate(central_zz(6), tilted_ising(6, 8), options), Interrupted);
  EXPECT_GT(seen.size(), 3);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
}

}  // namespace paulium::test
