// What the threads of a device share within a launch, and what the host's share in batches.
#include <oneapi/tbb/global_control.h>

#include "support/on_device.hpp"

namespace paulium::test {

TEST_F(OnDevice, KernelsAndBatchesHaveNoRaces) {
  const tbb::global_control alone(tbb::global_control::max_allowed_parallelism, 1);
  counts.in_kernels = true;
  Random random(11);
  const PauliSum op = random.sum(9, 3, 30, false);
  const Circuit circuit =
      random.layers(9, 1, 0.6).depolarize(0.05, {0, 3, 5}) + random.circuit(9, 30, 0.6);
  EXPECT_GT(expect_same_bits(op, circuit, {.threshold = 2e-3, .max_weight = 7}).peak_terms, 1000);
  EXPECT_EQ(expectation(op, circuit, "+", on_device({.threshold = 2e-3})).value,
            expectation(op, circuit, "+", {.threshold = 2e-3}).value);
  EXPECT_GT(counts.tidyings, 0);

  const ShrunkSwitches small{{&device_switches.batch_words, 500}, {&speed_switches.task_rows, 16}};
  expect_same_bits(op, circuit, {.threshold = 2e-3, .max_terms = 5000, .threads = 3});
  EXPECT_GT(counts.batches, 10);
}

}  // namespace paulium::test
