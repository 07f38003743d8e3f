#include "paulium/transport/host.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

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

TEST(Host, ACgroupsCachedFilesCountAsFree) {
  const std::filesystem::path folder = testing::TempDir() + "cgroup-" + std::to_string(getpid());
  const auto left_with = [&](std::initializer_list<std::pair<const char*, const char*>> files) {
    std::filesystem::create_directory(folder);
    for (const auto& [name, text] : files) std::ofstream(folder / name) << text;
    const double left = transport::memory_left_in(folder);
    std::filesystem::remove_all(folder);
    return left;
  };
  EXPECT_EQ(left_with({{"memory.max", "1000\n"},
                       {"memory.current", "990\n"},
                       {"memory.stat", "anon 100\nfile 890\ninactive_file 80\nactive_file 700\n"}}),
            790);
  EXPECT_EQ(left_with({{"memory.limit_in_bytes", "1000\n"},
                       {"memory.usage_in_bytes", "990\n"},
                       {"memory.stat",
                        "active_file 1\ntotal_inactive_file 20\ntotal_active_file 300\n"}}),
            330);
  EXPECT_EQ(left_with({{"memory.max", "max\n"}, {"memory.current", "990\n"}}), INFINITY);
}

}  // namespace paulium::test
