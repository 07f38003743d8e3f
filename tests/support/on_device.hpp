#pragma once

#include "device/thrust/terms.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {

using engine::device::counts;

/// Sends even one term to the device, with little room to spare. A build for CUDA skips the test
/// where there is no GPU.
class OnDevice : public testing::Test {
 protected:
  void SetUp() override {
    try {
      engine::device::Terms::count_devices();
    } catch (const BadArgument& error) {
      GTEST_SKIP() << error.what();
    }
    device_switches.least_terms = {1};
    device_switches.spare_rows = {0};
    std::construct_at(&counts);
  }
  void TearDown() override { device_switches = {}; }

  static Options on_device(Options options) {
    options.device = Device::cuda;
    return options;
  }

  /// Expects the CPU's terms, and returns what the device's run did.
  static Stats expect_same_bits(const PauliSum& op, const Circuit& circuit,
                                const Options& options) {
    method_switches.shortcut_terms.taken = false;
    const Result expected = propagate(op, circuit, options);
    const Result found = propagate(op, circuit, on_device(options));
    EXPECT_TRUE(same_bits(found.op.gather(), expected.op.gather()));
    // The CPU counts a doomed coset before its stage spreads and damps it.
    if (!method_switches.shortcut_terms.taken) {
      EXPECT_NEAR(found.error_bound, expected.error_bound, 1e-11 * (1 + expected.error_bound));
      EXPECT_NEAR(found.discarded_norm, expected.discarded_norm, 1e-11);
    }
    EXPECT_LE(found.discarded_norm, expected.discarded_norm + 1e-11);
    EXPECT_EQ(expected.stats.device_stages, 0);
    return found.stats;
  }

 private:
  ScopedVariable stand_in_{"PAULIUM_GPU_STAND_IN", "1"};
};

}  // namespace paulium::test
