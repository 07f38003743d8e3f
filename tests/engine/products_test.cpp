#include "paulium/transport/loopback.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

void expect_products(std::size_t qubits, std::size_t weight, std::size_t left, std::size_t right,
                     const Comm& comm = {}) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const PauliSum a = random.sum(qubits, weight, left, seed % 2 == 1);
    const PauliSum b = seed == 2 ? a : random.sum(qubits, weight, right, seed == 3);
    for (const auto& [call, sign] :
         {std::pair{&multiply, 0}, {&commutator, -1}, {&anticommutator, 1}}) {
      LabelledTerms exact = reference_product(labelled(a, qubits), labelled(b, qubits), sign);
      const auto found = [&, product = call](double threshold) {
        return labelled(product(a, b, {.threshold = threshold, .comm = comm}).gather(), qubits);
      };
      EXPECT_TRUE(agree(found(0), exact, 1e-13, false));
      std::erase_if(exact, [](const auto& term) { return std::abs(term.second) < 0.3; });
      EXPECT_TRUE(agree(found(0.3), exact));
    }
  }
}

}  // namespace

TEST(Products, MatchTheReferenceAtEachLevelAndWordCount) {
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    for (const std::size_t qubits : {4, 40, 90, 120, 170})
      expect_products(qubits, 2 * qubits, 9, 12);
    expect_products(40, 1, 20, 30);
  }
}

TEST(Products, LargePathsMatchTheReference) {
  {
    const ShrunkSwitches shrunk{{&method_switches.class_pairs, 16},
                                {&speed_switches.product_batch, 4},
                                {&speed_switches.filter_blocks, 1}};
    expect_products(9, 9, 40, 40);
    transport::run_loopback(3, [](const Comm& comm) { expect_products(5, 5, 20, 20, comm); });
  }
  const ShrunkSwitches shrunk{{&method_switches.lopsided_product, 1},
                              {&speed_switches.class_products, 4},
                              {&speed_switches.indexed_trigger_words, 1},
                              {&speed_switches.product_batch, 4}};
  expect_products(5, 4, 12, 40);
  expect_products(40, 2, 70, 12);
  transport::run_loopback(3, [](const Comm& comm) { expect_products(5, 4, 12, 40, comm); });
}

TEST(Products, PowersBySquaringMatchTheReference) {
  const ShrunkSwitches shrunk{{&method_switches.squared_power, 4}};
  const PauliSum op = Random(0).sum(3, 3, 5, true) * 0.5;
  LabelledTerms exact{{"III", 1}};
  for (std::size_t exponent = 0; exponent < 10; ++exponent) {
    EXPECT_TRUE(agree(labelled(power(op, exponent), 3), exact, 1e-13, false)) << exponent;
    exact = reference_product(exact, labelled(op, 3));
  }
}

TEST(Products, EveryPowerIsTruncated) {
  const PauliSum op("X0 + 0.01 Z0 + 0.5 Y0 Y1");
  EXPECT_TRUE(power(op, 1, {.threshold = 0.1}) == PauliSum("X0 + 0.5 Y0 Y1"));
  EXPECT_TRUE(power(op, 1, {.max_weight = 1}) == PauliSum("X0 + 0.01 Z0"));
  EXPECT_TRUE(power(op, 1, {.max_terms = 1}) == PauliSum("X0"));
  EXPECT_EQ(power(op, 0, {.threshold = 2}).size(), 0);
  EXPECT_TRUE(throws("threshold", [&] { power(op, 1, {.threshold = -1}); }));
}

}  // namespace paulium::test
