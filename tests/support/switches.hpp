#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <vector>

#include "storage/size_switches.hpp"

namespace paulium::test {

using engine::device_switches;
using engine::method_switches;
using engine::speed_switches;

/// While it lives, some size switches are small. At its end, the test fails unless the path behind
/// each has been taken.
class ShrunkSwitches {
 public:
  struct Setting {
    engine::SizeSwitch* which;
    std::size_t size;
  };

  ShrunkSwitches(std::initializer_list<Setting> settings) : settings_(settings) {
    for (const auto& [which, size] : settings_) *which = {size};
  }
  ShrunkSwitches(const ShrunkSwitches&) = delete;
  ShrunkSwitches& operator=(const ShrunkSwitches&) = delete;
  ~ShrunkSwitches() {
    for (std::size_t k = 0; k < settings_.size(); ++k) {
      EXPECT_TRUE(settings_[k].which->taken)
          << "the path behind switch " << k << " of the list did not run";
    }
    device_switches = {};
    speed_switches = {};
    method_switches = {};
  }

 private:
  std::vector<Setting> settings_;
};

}  // namespace paulium::test
