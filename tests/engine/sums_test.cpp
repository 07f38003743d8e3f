#include <algorithm>

#include "runtime/exact_sum.hpp"
#include "storage/block_pool.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"

namespace paulium::test {

TEST(ExactSum, KeepsWhatRoundingWouldLose) {
  const auto total = [](std::initializer_list<double> values) {
    engine::ExactSum sum;
    for (const double value : values) sum.add(value);
    return sum.value();
  };
  EXPECT_EQ(total({1e308, 1e308, -3e-320, -1e308, -1e308}), -3e-320);
  EXPECT_EQ(total({1, 0x1p-53}), 1);
  EXPECT_EQ(total({1, 0x1p-53, 0x1p-500}), 1 + 0x1p-52);
  EXPECT_EQ(total({-1, 0x1p-54, 0x1p-500}), -1 + 0x1p-53);
  EXPECT_THROW(total({1e308, 1e308}), std::overflow_error);
}

TEST(PauliSum, AdditionMatchesAMapWhateverQubitsEachSideUses) {
  for (const std::size_t qubits : {3, 64, 200}) {
    Random random(qubits);
    const PauliSum a = random.sum(qubits, 2, 40, false);
    const PauliSum b = random.sum(qubits, 2, 40, true);
    LabelledTerms expected = labelled(a, qubits);
    for (const auto& [label, value] : labelled(b, qubits)) expected[label] -= 2.0 * value;
    EXPECT_TRUE(agree(labelled(a - b * 2.0, qubits), expected, 0));
    EXPECT_EQ((b - b).size(), 0);
  }
}

TEST(PauliSum, CanonicalOrderIsThatOfDenseLabels) {
  // Propagation leaves the slots out of order.
  const PauliSum op = propagate(central_zz(9), tilted_ising(9, 11), {.threshold = 5e-7}).op;
  ASSERT_GT(op.size(), 1 << 17);
  std::vector<std::string> labels;
  op.for_each_term([&](const Term& term) { labels.push_back(term.string.dense_label()); });
  EXPECT_TRUE(std::is_sorted(labels.begin(), labels.end()));
  const Arrays arrays = op.to_arrays();
  EXPECT_TRUE(PauliSum::from_arrays(arrays.x, arrays.z, arrays.coefficients, 81) == op);
}

TEST(Memory, AFreedSumGoesBackToTheSystem) {
  const std::size_t before = engine::memory_in_use();
  {
    const PauliSum op = propagate(central_zz(6), tilted_ising(6, 19), {.threshold = 1e-6}).op;
    EXPECT_GT(engine::memory_in_use(), before + op.size() * 20);
  }
  EXPECT_LT(engine::memory_in_use(), before + (4 << 20));
  EXPECT_LE(engine::idle_pool_bytes(), 32 << 20);
}

}  // namespace paulium::test
