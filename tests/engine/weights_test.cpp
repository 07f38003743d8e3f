// `weight`, `weight_decay`, `sample` and `damp_weight`, term by term.
#include <numeric>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

constexpr std::array kWeights{Weight::pauli, Weight::xy, Weight::majorana};

Circuit without_cliffords(const Circuit& circuit) {
  Circuit rest(circuit.num_qubits());
  for (std::size_t k = 0; k < circuit.size(); ++k) {
    if (!as_clifford(circuit.gates()[k])) rest += circuit.slice(k, 1);
  }
  return rest;
}

/// Every kind of stage, with real and complex rows.
void expect_reference_under(Options options, unsigned seed, std::size_t qubits) {
  SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << qubits << " qubits");
  Random random(seed);
  const Circuit clean = random.layers(qubits, 2, seed % 4 < 2 ? 0.6 : 0.15)
                            .damp_weight(seed % 5 == 0 ? 0.1 : 0, seed % 3) +
                        random.circuit(qubits, 20, 0.45);
  const std::size_t kinds = seed % 3 == 1 ? Random::kPauliNoise : Random::kEveryChannel;
  const Circuit circuit = seed % 3 == 0 ? clean : random.with_channels(clean, kinds, 8);
  options.picture = written_order(seed, 0).picture;
  options.reorder = false;
  options.seed = options.sample ? seed : 0;
  expect_reference(random.sum(qubits, qubits > 9 ? qubits : 3, qubits > 9 ? 3 : 10, seed % 2 == 1),
                   options.sample ? without_cliffords(circuit) : circuit, options);
}

/// The ways to give each string a threshold of its own, for weights of about this size.
std::vector<Options> floors_for(Weight weight, std::size_t typical) {
  const double decay = std::pow(0.3, 1 / static_cast<double>(typical));
  return {{.threshold = 0.02, .max_weight = typical, .weight = weight},
          {.threshold = 0.006, .weight = weight, .weight_decay = decay},
          {.threshold = 0.03,
           .max_weight = typical + 1,
           .weight = weight,
           .weight_decay = decay,
           .sample = true}};
}

void expect_floors_on_tiny_circuits(const Comm& comm = {}, unsigned seeds = 6) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    for (Options options : floors_for(kWeights[(seed + seed / 3) % 3], 4)) {
      options.comm = comm;
      expect_reference_under(options, seed, 6);
    }
    expect_reference_under({.threshold = 0.1, .comm = comm, .sample = true}, seed, 6);
  }
}

}  // namespace

TEST(Weights, OfStringsAreThoseOfTheReference) {
  EXPECT_EQ(weight_of(PauliString("Z3"), Weight::majorana), 2);
  EXPECT_EQ(weight_of(PauliString("X0"), Weight::majorana), 1);
  EXPECT_EQ(weight_of(PauliString("X1"), Weight::majorana), 3);
  Random random(0);
  // Layouts with and without gaps, on both sides of the width at which the table ends.
  for (const std::size_t qubits : {5, 40, 200, 3000}) {
    for (const std::size_t letters : {std::size_t{3}, 2 * qubits}) {
      const PauliSum op = random.sum(qubits, letters, 3, false);
      for (const Weight weight : kWeights) {
        std::vector<double> expected((weight == Weight::majorana ? 2 : 1) * qubits + 1);
        for (const auto& [label, value] : labelled(op, qubits)) {
          EXPECT_EQ(weight_of(PauliString(label), weight), reference_weight(label, weight));
          expected[reference_weight(label, weight)] += std::norm(value / op.norm());
        }
        const std::vector<double> found = op.weight_distribution(weight);
        ASSERT_EQ(found.size(), expected.size());
        for (std::size_t k = 0; k < found.size(); ++k) ASSERT_NEAR(found[k], expected[k], 1e-14);
      }
    }
  }
}

TEST(Weights, FloorsMatchTheReference) { expect_floors_on_tiny_circuits({}, 18); }

TEST(Weights, FloorsMatchTheReferenceOnRanks) {
  for (const int ranks : {2, 3})
    transport::run_loopback(ranks,
                            [](const Comm& comm) { expect_floors_on_tiny_circuits(comm, 2); });
}

TEST(Weights, FloorsMatchTheReferenceOnThePathsOfLargeSums) {
  const ShrunkSwitches shrunk{{&speed_switches.untabled_words, 1},
                              {&method_switches.shortcut_terms, 1},
                              {&speed_switches.key_bits, 3}};
  expect_floors_on_tiny_circuits();
}

TEST(Weights, FloorsMatchTheReferenceAtEachLevelAndWordCount) {
  unsigned seed = 0;
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    for (const std::size_t qubits : {7, 40, 90, 120, 170}) {
      const Weight weight = kWeights[++seed % 3];
      const std::size_t typical = weight == Weight::majorana ? qubits
                                  : weight == Weight::xy     ? 3 * qubits / 7
                                                             : 2 * qubits / 3;
      for (const Options& options : floors_for(weight, typical))
        expect_reference_under(options, 3 * seed, qubits);
    }
  }
}

TEST(Weights, EveryRuleGivesTheSameBitsOnAnyRanksAndAtEachLevel) {
  const auto no_x = [](const TermBlock& block) {
    for (std::size_t k = 0; k < block.coefficients.size(); ++k) {
      if (count_bits(block.x[k * block.words]) > 3) block.coefficients[k] = 0;
    }
  };
  const Circuit circuit = (tilted_ising(4, 4).damp_weight(0.05, 2)) * 2;
  const std::vector<Options> rules{
      {.threshold = 1e-6, .max_weight = 22, .weight = Weight::majorana},
      {.threshold = 1e-7, .weight = Weight::xy, .weight_decay = 0.5},
      {.threshold = 2e-5, .sample = true, .seed = 5},
      {.threshold = 1e-9, .max_error = 0.05},
      {.threshold = 1e-6, .rule = no_x}};
  for (Options options : rules) {
    const Result alone = propagate(central_zz(4), circuit, options);
    ASSERT_GT(alone.op.size(), 2000);
    for (const std::string& level : simd_levels()) {
      const ScopedVariable simd("PAULIUM_SIMD", level);
      EXPECT_TRUE(same_bits(propagate(central_zz(4), circuit, options).op, alone.op)) << level;
    }
    for (const int ranks : {2, 3}) {
      transport::run_loopback(ranks, [&](const Comm& comm) {
        Options spread = options;
        spread.comm = comm;
        const Result result = propagate(central_zz(4), circuit, spread);
        EXPECT_NEAR(result.error_bound / alone.error_bound, 1, 1e-10);
        EXPECT_TRUE(same_bits(result.op.gather(), alone.op));
      });
    }
  }
}

TEST(Weights, AGateOnOneQubitCanChangeThem) {
  const Circuit turn = Circuit(4).rx(0.3, 3);
  for (const Weight weight : {Weight::xy, Weight::majorana}) {
    const Options options{.max_weight = weight == Weight::xy ? 0 : 2, .weight = weight};
    EXPECT_TRUE(propagate("Z3", turn, options).op == std::cos(0.3) * PauliSum("Z3"));
    EXPECT_EQ(propagate("Z3", Circuit(4).h(3).h(3), options).error_bound, 1);
  }
}

TEST(Sampling, KeepsTheMeanOfEachSquare) {
  // No two paths meet, so each string has one exact size. Cliffords are held back here.
  const Circuit circuit =
      Circuit(3).rx(0.9, 0).h(1).cx({0, 1}).ry(0.4, 2).rzz(1.1, {1, 2}).rx(0.5, 2);
  const PauliSum op({{"Z0 X1 Z2", Complex(0.6, 0.8)}});
  const LabelledTerms exact = labelled(propagate(op, circuit).op, 3);
  ASSERT_GE(exact.size(), 6);
  constexpr unsigned kSeeds = 2000;
  std::map<std::string, std::array<double, 2>> sums;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const Options options{.threshold = 0.6, .threads = 1, .sample = true, .seed = seed};
    for (const auto& [label, value] : labelled(propagate(op, circuit, options).op, 3)) {
      ASSERT_NEAR(std::arg(value / exact.at(label)), 0, 1e-12);
      sums[label][0] += std::norm(value) / kSeeds;
      sums[label][1] += std::norm(value) * std::norm(value) / kSeeds;
    }
  }
  for (const auto& [label, value] : exact) {
    const auto [mean, squares] = sums[label];
    EXPECT_NEAR(mean, std::norm(value),
                4 * std::sqrt(std::abs(squares - mean * mean) / kSeeds) + 1e-12)
        << label;
  }
}

TEST(Sampling, EachStepOfASeriesDrawsAfresh) {
  const Circuit step = Circuit(5).rzz(0.9, lattices::chain(5)).rx(0.8, {0, 1, 2, 3, 4});
  const Options options{.threshold = 0.05, .reorder = false, .sample = true};
  const Series series = time_series("Z0", step, 6, {.state = std::nullopt}, options);
  EXPECT_TRUE(agree(labelled(series.op, 5), reference_propagate("Z0", step * 6, options).terms));
}

}  // namespace paulium::test
