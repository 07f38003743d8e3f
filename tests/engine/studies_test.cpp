// Inverse noise, overlaps, matrix product states, drives and hidden qubits.
#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

std::vector<SiteTensor> random_tensors(Random& random, std::size_t qubits, bool complex) {
  std::vector<SiteTensor> tensors;
  for (std::size_t q = 0; q < qubits; ++q) {
    SiteTensor tensor{q == 0 ? 1 : tensors.back().right, q + 1 == qubits ? 1 : 1 + random.below(6)};
    for (std::size_t k = 0; k < 2 * tensor.left * tensor.right; ++k)
      tensor.entries.emplace_back(random.uniform(1), complex ? random.uniform(1) : 0);
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

StateVector contracted(const std::vector<SiteTensor>& tensors) {
  std::vector<Complex> amplitudes{1};
  for (const auto& [left, right, entries] : tensors) {
    std::vector<Complex> longer(amplitudes.size() / left * 2 * right);
    for (std::size_t at = 0; at < amplitudes.size(); ++at) {
      for (std::size_t k = 0; k < 2 * right; ++k)
        longer[at / left * 2 * right + k] += amplitudes[at] * entries[at % left * 2 * right + k];
    }
    amplitudes = std::move(longer);
  }
  double squares = 0;
  for (const Complex amplitude : amplitudes) squares += std::norm(amplitude);
  for (Complex& amplitude : amplitudes) amplitude /= std::sqrt(squares);
  return StateVector(std::move(amplitudes));
}

/// Noise of either sign after each rotation. No two generators meet, so none is merged.
Circuit with_inverse_noise(Random& random, const Circuit& clean) {
  Circuit noisy(clean.num_qubits());
  for (std::size_t k = 0; k < clean.size(); ++k) {
    noisy += clean.slice(k, 1);
    noisy.pauli_lindblad({random.label(clean.num_qubits(), 3)}, random.uniform(0.4));
  }
  return noisy;
}

}  // namespace

TEST(Studies, InverseNoiseIsCutAsInTheReference) {
  const ShrunkSwitches shrunk{{&method_switches.shortcut_terms, 1}};
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const PauliSum op = random.sum(6, 3, 20, seed % 4 == 3);
    const Circuit circuit = with_inverse_noise(random, random.layers(6, 1, 0.7));
    const Options options = written_order(seed, 0.05);
    const Reference expected = reference_propagate(op, circuit, options);
    const Result result = propagate(op, circuit, options);
    EXPECT_TRUE(agree(labelled(result.op, 6), expected.terms, 1e-11));
    const PauliSum exact = propagate(op, circuit, written_order(seed, 0)).op;
    EXPECT_LE((exact - result.op).norm(), result.error_bound + 1e-12);
  }
}

TEST(Studies, InverseNoiseCanSaveADoomedCoset) {
  const ShrunkSwitches shrunk{{&method_switches.shortcut_terms, 1}};
  const Circuit circuit = Circuit(6).rx(0.7, {1, 2, 3, 4, 5}).pauli_lindblad({"X0"}, -2).rx(0.7, 0);
  const PauliSum op("0.03 Z0 Z1 Z2 Z3 Z4 Z5");
  const Options options{.threshold = 0.02, .reorder = false};
  const Reference expected = reference_propagate(op, circuit, options);
  EXPECT_FALSE(expected.terms.empty());
  EXPECT_TRUE(agree(labelled(propagate(op, circuit, options).op, 6), expected.terms));
}

TEST(Studies, OverlapsOnBothSidesOfTheSwitchOnRanks) {
  Random random(1);
  const PauliSum op = random.sum(40, 2, 5, true);
  const Circuit step = random.circuit(40, 60, 0.7);
  const PauliSum last = propagate(op, step * 2, {.threshold = 0.01}).op;
  const std::vector<PauliSum> others{last, last.truncate({.max_terms = 3}), "Z3", {}};
  const ShrunkSwitches shrunk{{&speed_switches.exchanged_overlap, 4}};
  transport::run_loopback(3, [&](const Comm& comm) {
    const Series series =
        time_series(op, step, 2, {.overlaps = others}, {.threshold = 0.01, .comm = comm});
    for (std::size_t k = 0; k < others.size(); ++k)
      EXPECT_EQ(series.overlaps[2][k], others[k].overlap(series.op));
  });
}

TEST(Studies, MatrixProductStatesGiveTheSameBitsInAnyTasks) {
  for (const bool complex : {false, true}) {
    Random random(complex ? 2 : 3);
    const std::vector<SiteTensor> tensors = random_tensors(random, 6, complex);
    const PauliSum op = random.sum(6, 6, 200, true);
    const Complex value = op.expectation(MatrixProductState(tensors));
    EXPECT_LT(std::abs(value - op.expectation(contracted(tensors))), 1e-12);
    const ShrunkSwitches shrunk{{&speed_switches.contracted_strings, 3}};
    EXPECT_EQ(op.expectation(MatrixProductState(tensors)), value);
  }
}

TEST(Studies, SymmetricEvolutionExpandsItsResult) {
  const auto ring = lattices::square(1, 6, true);
  const PauliSum h = models::ising(ring, 1, 0.7);
  const PauliSum op = models::ising(ring, 0, 0, 1);
  const std::array times{0.1, 0.3};
  Evolution evolution{.state = "01+r10", .overlaps = {"Z1 + Y4"}};
  const Series whole = evolve(op, h, times, evolution);
  evolution.symmetry = Translation({6});
  const Series orbits = evolve(op, h, times, evolution);
  EXPECT_LT((orbits.op - whole.op).norm(), 1e-9);
  EXPECT_LT(std::abs(orbits.values[0] - whole.values[0]), 1e-9);
  EXPECT_LT(std::abs(orbits.overlaps[0][0] - whole.overlaps[0][0]), 1e-9);
}

TEST(Studies, ADriveAndAProfileGiveTheRabiAngle) {
  const Drive ramp = [](double time) { return std::vector{time * PauliSum("X0")}; };
  const std::vector<PauliSum> ops{"Z0", "Y0"};
  const Profile profile = time_profile(ops, trotter(ramp, 0.5, 3, 4), 2);
  EXPECT_NEAR(profile.values[2][0].real(), std::cos(0.5), 1e-14);
  EXPECT_NEAR(profile.values[1][1].real(), -std::sin(0.25), 1e-14);
}

TEST(Studies, LanczosGivesAPrecession) {
  const std::array points{0.0, 0.4, 2.0};
  const Lanczos chain = lanczos("Z0", "X0 + Z0", 5);
  const Curve<Complex> curve = chain.autocorrelation(points);
  for (std::size_t k = 0; k < points.size(); ++k)
    EXPECT_NEAR(curve.values[k].real(), (1 + std::cos(2 * points[k])) / 2, 1e-14);
  EXPECT_NEAR(chain.spectral_function(points, 1e-6).values[2] * 1e-6 * std::numbers::pi, 0.25,
              1e-9);
}

TEST(Studies, NumbersForEachTarget) {
  const std::vector numbers{0.1, 0.2};
  EXPECT_EQ(Circuit(3).rx(numbers, {2, 0}).dephase({0.1, 0.2}, {1, 2}),
            Circuit(3).rx(0.1, 2).rx({0.2}, 0).dephase(0.1, 1).dephase(0.2, 2));
  EXPECT_TRUE(throws("each of the 3 target", [&] { Circuit(3).depolarize(numbers, {0, 1, 2}); }));
  EXPECT_EQ(models::ising(std::vector<Edge>{{0, 1}}, 0, numbers), PauliSum("0.1 X0 + 0.2 X1"));
}

TEST(Studies, AHiddenQubitCarriesAResult) {
  const Circuit circuit = Circuit(3).reset(2).cx({0, 2}).cx({2, 1}).depolarize(0.75, 2).hide(1);
  EXPECT_EQ(propagate("IZ + XI", circuit).op, PauliSum("ZZ"));
  EXPECT_EQ(expectation("Z1", circuit.with_width(40), "1").value, 1.0);
  EXPECT_TRUE(throws("cut between", [&] { propagate("Z1", circuit.slice(1, 3)); }));
}

}  // namespace paulium::test
