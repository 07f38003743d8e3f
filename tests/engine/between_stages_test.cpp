// `max_error` and `rule`.
#include <algorithm>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

/// Drops the smallest, and among equals the last in canonical order, while their sum fits.
double drop_greedily(LabelledTerms& terms, double allowance) {
  std::vector<std::pair<std::string, Complex>> listed(terms.rbegin(), terms.rend());
  std::stable_sort(listed.begin(), listed.end(), [](const auto& a, const auto& b) {
    return std::abs(a.second) < std::abs(b.second);
  });
  double sum = 0;
  for (const auto& [label, value] : listed) {
    if (sum + std::abs(value) > allowance) break;
    sum += std::abs(value);
    terms.erase(label);
  }
  return sum;
}

PauliSum sum_of(const LabelledTerms& terms, std::size_t qubits) {
  std::vector<Term> all;
  for (const auto& [label, value] : terms) all.push_back({PauliString(label), value});
  return PauliSum(all, qubits);
}

/// Each rotation is a stage of its own, so cuts between stages are cuts between gates.
Circuit rotations_on_all(Random& random, std::size_t gates) {
  Circuit circuit(5);
  while (circuit.size() < gates) circuit.pauli_rotation(random.uniform(0.7), random.label(5, 3));
  return circuit;
}

}  // namespace

TEST(MaxError, TruncateDropsTheSmallestThatFit) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    PauliSum op = random.sum(7, 7, seed < 3 ? 3 : 400, seed % 2 == 1);
    if (seed % 3 == 0) {
      op = op.map([](const TermBlock& block) {
        for (Complex& value : block.coefficients) value = std::ceil(4 * value.real()) / 4;
      });
    }
    for (const double budget : {0.0, 1e-9, 0.5, 7.25, 1e6}) {
      LabelledTerms expected = labelled(op, 7);
      const double spent = drop_greedily(expected, budget);
      transport::run_loopback(1 + static_cast<int>(seed % 3), [&](const Comm& comm) {
        Outcome dropped;
        const PauliSum kept = op.truncate_reporting({.comm = comm, .max_error = budget}, dropped);
        EXPECT_TRUE(agree(labelled(kept.gather(), 7), expected, 0)) << seed << ", " << budget;
        EXPECT_NEAR(dropped.error_bound, spent, 1e-11);
      });
    }
  }
}

TEST(MaxError, EachStageSpendsItsShare) {
  const ShrunkSwitches shrunk{{&method_switches.stage_steps, 1}};
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Circuit circuit = rotations_on_all(random, 24);
    const PauliSum op = random.sum(5, 5, 40, seed % 2 == 1);
    LabelledTerms terms = labelled(op, 5);
    double spent = 0;
    for (std::size_t k = 0; k < 24; ++k) {
      terms = reference_propagate(sum_of(terms, 5), circuit.slice(23 - k, 1), {}).terms;
      spent += drop_greedily(terms, 3.0 * static_cast<double>(k + 1) / 24 - spent);
    }
    const Result result = propagate(op, circuit, {.reorder = false, .max_error = 3});
    EXPECT_TRUE(agree(labelled(result.op, 5), terms));
    EXPECT_NEAR(result.error_bound, spent, 1e-11);
    EXPECT_GT(spent, 2.9);
  }
}

TEST(UserRule, SeesTheRealStringsAfterEachStage) {
  const ShrunkSwitches shrunk{{&method_switches.stage_steps, 1},
                              {&method_switches.tail_operations, 1},
                              {&speed_switches.function_words, 20}};
  const auto no_y_on_1 = [](const TermBlock& block) {
    EXPECT_LE(block.coefficients.size(), 5);
    for (std::size_t k = 0; k < block.coefficients.size(); ++k) {
      if ((block.x[k] & block.z[k] & 2) != 0) block.coefficients[k] = 0;
    }
  };
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Circuit circuit = rotations_on_all(random, 20).h(1).cx({1, 2}).s(1);
    const PauliSum op = random.sum(5, 5, 40, seed % 2 == 1).map(no_y_on_1);
    const Reference expected = reference_propagate(
        op, circuit, {.threshold = 1e-3},
        [](const std::string& label, double /*size*/) { return label[1] == 'Y' ? 0 : 1; });
    const Result result =
        propagate(op, circuit, {.threshold = 1e-3, .reorder = false, .rule = no_y_on_1});
    EXPECT_TRUE(agree(labelled(result.op, 5), expected.terms));
    EXPECT_NEAR(result.error_bound, expected.error_bound, 1e-11);
    EXPECT_NEAR(result.discarded_norm, std::sqrt(expected.discarded_squares), 1e-11);
  }
}

TEST(UserRule, WhatItShrinksBelowTheThresholdIsDropped) {
  const auto halve = [](const TermBlock& block) {
    for (Complex& value : block.coefficients) value /= 2;
  };
  const Result result = propagate("Z0 + 0.3 Z1", Circuit(2), {.threshold = 0.2, .rule = halve});
  EXPECT_TRUE(result.op == PauliSum("0.5 Z0"));
  EXPECT_DOUBLE_EQ(result.error_bound, 0.8);
}

TEST(UserRule, MayMakeARealSumComplexOnOneRank) {
  const PauliSum op = Random(0).sum(6, 4, 200, false) + PauliSum("YYYYYY");
  const auto turn = [](const TermBlock& block) {
    for (std::size_t k = 0; k < block.coefficients.size(); ++k) {
      if ((block.x[k] & block.z[k]) == 63) block.coefficients[k] = Complex(0, 1);
    }
  };
  transport::run_loopback(3, [&](const Comm& comm) {
    const PauliSum spread = op.distribute(comm);
    const PauliSum mapped = spread.map(turn);
    EXPECT_TRUE(mapped.imag().gather() == PauliSum("YYYYYY"));
    EXPECT_TRUE(mapped.real().gather() == op - PauliSum("YYYYYY"));
    EXPECT_EQ(spread.local().size(), spread.local_size());
    const Result result = propagate(spread, Circuit(6), {.rule = turn});
    EXPECT_TRUE(result.op == mapped);
    EXPECT_DOUBLE_EQ(result.error_bound, std::sqrt(2));
  });
}

TEST(UserRule, OneThatThrowsEndsTheCallOnEveryRank) {
  transport::run_loopback(3, [&](const Comm& comm) {
    const auto rule = [&](const TermBlock& /*block*/) {
      if (comm.rank() == 1) throw std::invalid_argument("no");
    };
    EXPECT_THROW(propagate(central_zz(4), tilted_ising(4, 8),
                           {.threshold = 1e-6, .comm = comm, .rule = rule}),
                 std::invalid_argument);
    EXPECT_EQ(propagate("X0", Circuit(1), {.comm = comm}).op.size(), 1);
  });
}

}  // namespace paulium::test
