#include <cfenv>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace paulium::test {
namespace {

/// Three parameters, each of which turns two rotations between random gates and channels.
struct Tunable {
  Tunable(unsigned seed, std::size_t qubits, std::size_t channels) : circuit(qubits) {
    Random random(seed);
    op = random.sum(qubits, 3, 3, false) + PauliSum("Z0 + 0.5 Z1 Z2 + 0.3 Y0 Z3");
    // A generator comes twice, so that the wide strings that it makes can reach the state.
    const std::array labels{random.label(qubits, 2 * qubits), random.label(qubits, 2 * qubits),
                            std::string("X0 Y1")};
    for (std::size_t k = 0; k < 6; ++k) {
      const Circuit fixed = random.circuit(qubits, 2, 0.6);
      circuit += channels > 0 && k % 2 == 0 ? random.with_channels(fixed, channels, 2) : fixed;
      circuit.pauli_rotation(Parameter(std::string(1, "abc"[k % 3])) * (k < 3 ? 1.0 : -0.5),
                             labels[k / 2]);
    }
  }

  double reference(std::span<const double> x) const {
    const Circuit bound = circuit.bind({{"a", x[0]}, {"b", x[1]}, {"c", x[2]}});
    double value = 0;
    for (const auto& [label, coefficient] : reference_propagate(op, bound, {}).terms)
      value += label.find_first_of("XY") == std::string::npos ? coefficient.real() : 0;
    return value;
  }

  void expect_exact(const Surrogate& made, std::array<double, 3> x) const {
    constexpr double kStep = 1e-5;
    std::array<double, 3> slopes{};
    EXPECT_NEAR(made.value_and_gradient(x, slopes), reference(x), 1e-12);
    for (std::size_t k = 0; k < x.size(); ++k) {
      auto [above, below] = std::pair(x, x);
      above[k] += kStep;
      below[k] -= kStep;
      EXPECT_NEAR(slopes[k], (reference(above) - reference(below)) / (2 * kStep), 1e-8);
    }
  }

  PauliSum op;
  Circuit circuit;
};

Circuit tunable_ising(std::size_t qubits, std::size_t steps) {
  Circuit step(qubits);
  step.rzz(Parameter("j"), lattices::chain(qubits));
  for (Qubit q = 0; q < qubits; ++q) step.rx(Parameter("h"), q).depolarize(0.01, q);
  return step * steps;
}

Circuit excitations(double size) {
  return Circuit(6)
      .excitation(size, {0, 1}, {2, 3})
      .excitation(-0.7 * size, {0, 1}, {4, 5})
      .excitation(0.4 * size, {0}, {4})
      .excitation(0.9 * size, {2, 3}, {4, 5});
}

const PauliSum kPaired("XXYYII - 0.5 YXIIXY + 0.3 Z0 Z2 + 0.2 XZZZXI - 0.7 Z4 + 0.1 IIXYYX");

}  // namespace

TEST(Kernels, SurrogatesMatchTheReferenceAtEachLevelAndWordCount) {
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    for (const std::size_t qubits : {4, 40, 90, 120, 170}) {
      SCOPED_TRACE(level + ", " + std::to_string(qubits) + " qubits");
      const Tunable tunable(qubits, qubits,
                            qubits == 4 ? Random::kEveryChannel : Random::kAndDamping);
      const Surrogate made = surrogate(tunable.op, tunable.circuit, "0", {.radius = 1});
      tunable.expect_exact(made, {0.3, -0.8, 0.5});
      std::vector<double> points(3 * 19);
      for (std::size_t k = 0; k < points.size(); ++k) points[k] = std::sin(k);
      const Replayed all = made.batch(points, 19, true, {.threads = 1});
      std::vector<double> slopes(3);
      EXPECT_EQ(made.value_and_gradient(std::span(points).last(3), slopes), all.values.back());
      EXPECT_EQ(slopes, std::vector(all.gradients.end() - 3, all.gradients.end()));
    }
  }
}

TEST(Surrogate, MatchesTheReferenceOnThePathsOfLargeSums) {
  const ShrunkSwitches small{{&speed_switches.bucket_rows, 4},
                             {&method_switches.bin_rows, 2},
                             {&speed_switches.large_term_list, 4},
                             {&method_switches.mixed_dimension, 3},
                             {&speed_switches.staging_words, 32}};
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Tunable tunable(seed, 4, seed % 3 == 0 ? 0 : Random::kEveryChannel);
    transport::run_loopback(1 + static_cast<int>(seed % 4 / 2), [&](const Comm& comm) {
      tunable.expect_exact(surrogate(tunable.op, tunable.circuit, "0", {}, {.comm = comm}),
                           {0.04, -0.02, 0.01});
    });
  }
}

TEST(Surrogate, HasTheSameBitsOnAnyLanesThreadsAndRanks) {
  const Circuit circuit = tunable_ising(12, 5);
  const std::vector<double> points{0.5, 0.6, 0.45, 0.66, 0.58, 0.52, 0.4, 0.7, 0.6, 0.5};
  const auto replayed = [&](Options options) {
    options.threshold = 1e-5;
    const Surrogate made = surrogate("Z5 + X6", circuit, "0", {{0.5, 0.6}, 0.1}, options);
    const Replayed all =
        made.batch(points, 5, true, {.threads = options.threads, .comm = options.comm});
    return std::tuple(made.size(), all.values, all.gradients);
  };
  const auto alone = replayed({.threads = 1});
  EXPECT_GT(std::get<0>(alone), 1000);
  EXPECT_EQ(replayed({.threads = 2}), alone);
  transport::run_loopback(3, [&](const Comm& comm) { EXPECT_EQ(replayed({.comm = comm}), alone); });
  {
    // With this, other calls would split their stages for the ranks.
    const ShrunkSwitches restored{};
    engine::speed_switches.uneven_bin.size = 1;
    transport::run_loopback(9, [&](const Comm& all) { EXPECT_EQ(replayed({.comm = all}), alone); });
  }
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    EXPECT_EQ(replayed({}), alone);
  }
  const ShrunkSwitches small{{&speed_switches.single_replay_edges, 100}};
  EXPECT_EQ(replayed({.threads = 1}), alone);
}

TEST(PoolGradients, AreThoseOfAppendedGatesOnAnyRanks) {
  const std::vector<PauliSum> pool{"Y0",    "X1 Y2 - 0.5 Y1 X2", "-1 Y0",
                                   "X0 Y1", "X0 + Y1 + X2 + Y3", "I"};
  for (const std::size_t qubits : {4, 40, 170}) {
    SCOPED_TRACE(qubits);
    const Tunable tunable(qubits, qubits, Random::kAndDamping);
    const std::array x{0.3, -0.8, 0.5};
    const Circuit bound = tunable.circuit.bind({{"a", x[0]}, {"b", x[1]}, {"c", x[2]}});
    const PoolGradients found = pool_gradients(tunable.op, bound, pool);
    EXPECT_NEAR(found.value, tunable.reference(x), 1e-12);
    EXPECT_GT(std::abs(found.values[3]) + std::abs(found.values[4]), 1e-3);
    for (std::size_t k = 0; k < pool.size(); ++k) {
      const auto turned = [&](double angle) {
        Tunable longer = tunable;
        longer.circuit.evolution(angle, pool[k]);
        return longer.reference(x);
      };
      EXPECT_NEAR(found.values[k], (turned(1e-5) - turned(-1e-5)) / 2e-5, 1e-8);
    }
    transport::run_loopback(3, [&](const Comm& comm) {
      EXPECT_EQ(pool_gradients(tunable.op.distribute(comm), bound, pool).values, found.values);
    });
  }
}

TEST(Gradient, OfExcitationsIsRightOnAnyRanks) {
  for (const double size : {0.0, 0.01, 1.0}) {
    SCOPED_TRACE(size);
    const Gradient exact = gradient(kPaired, excitations(size), "110000");
    const auto expect_right = [&](const Options& options) {
      const Gradient found = gradient(kPaired, excitations(size), "110000", {}, options);
      EXPECT_LE(std::abs(found.value - exact.value), found.error_bound + 1e-14);
      for (std::size_t k = 0; k < exact.gradient.size(); ++k)
        EXPECT_NEAR(found.gradient[k], exact.gradient[k], 1e-5);
      return found.gradient;
    };
    const auto alone = expect_right({.threshold = 1e-7});
    transport::run_loopback(2, [&](const Comm& comm) {
      EXPECT_EQ(expect_right({.threshold = 1e-7, .comm = comm}), alone);
    });
    EXPECT_EQ(expect_right({.threshold = 1e-7, .max_terms = 100'000}), alone);
  }
}

TEST(Arithmetic, TheCallersModeChangesNoResultAndIsKept) {
  const Circuit circuit = tunable_ising(6, 3);
  const auto results = [&] {
    const Gradient swept = gradient("Z2", circuit, "0", {{"h", 0.0}, {"j", 0.5}});
    const Surrogate made = surrogate("Z2", circuit);
    return std::tuple(swept.value, swept.stats.peak_terms, made.size(),
                      made(std::array{0.03, 0.01}));
  };
  const auto standard = results();
  std::fenv_t before{};
  std::fegetenv(&before);
#ifdef __x86_64__
  constexpr unsigned kFlushSubnormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
  EXPECT_EQ(results(), standard);
  EXPECT_EQ(_mm_getcsr() & kFlushSubnormals, kFlushSubnormals);
#endif
  std::fesetenv(&before);
}

}  // namespace paulium::test
