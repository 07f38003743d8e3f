#include "paulium/transport/host.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace paulium::test {

TEST(Host, RanksShareTheCoresThatTheyMayUse) {
  using transport::share_of_cores;
  const std::vector<int> all{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(share_of_cores(all, {all}, INFINITY), 6);
  EXPECT_EQ(share_of_cores(all, {all, all, all}, INFINITY), 2);
  EXPECT_EQ(share_of_cores({0, 1, 2, 3}, {{0, 1, 2, 3}, {4, 5}}, INFINITY), 4);
  EXPECT_EQ(share_of_cores({0}, {{0}, {0}}, INFINITY), 1);
  EXPECT_EQ(share_of_cores(all, {all, all}, 3.5), 2);
}

}  // namespace paulium::test
