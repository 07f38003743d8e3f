#include "paulium/transport/loopback.hpp"

#include <atomic>

#include "transport/groups.hpp"

namespace paulium::test {

using transport::LoopbackCall;
using transport::run_loopback;

void on_each_group(const std::function<void(const Comm&)>& body) {
  body(Comm());
  for (int ranks = 1; ranks <= 5; ++ranks) {
    run_loopback(ranks, body);
    run_loopback(ranks, body,
                 {.shuffle_seed = ranks, .max_message_bytes = 5000, .ranks_per_host = 2});
  }
}

void on_a_pair(const std::function<void(const Comm&)>& body) { run_loopback(2, body); }

TEST(Loopback, ANetworkFailureBreaksOneGroup) {
  std::atomic<bool> armed = false;
  transport::LoopbackOptions options;
  options.observer = [&](const LoopbackCall& call) {
    if (call.bytes == 777 && armed.exchange(false)) throw std::runtime_error("cable cut");
  };
  armed = true;
  const auto body = [](const Comm& comm) {
    if (const auto pair = comm.subgroup(std::array{1, 2})) {
      auto data = pattern(0, 0, 777);
      EXPECT_TRUE(
          throws<std::runtime_error>("cable cut", [&] { transport::broadcast(*pair, data, 0); }));
      EXPECT_TRUE(throws<std::runtime_error>("cable cut", [&] { transport::barrier(*pair); }));
    }
    EXPECT_EQ(transport::reduced(comm, 1, transport::Reduction::sum), 3);
  };
  run_loopback(3, body, options);
}

TEST(Loopback, WaitingForARankThatHasReturnedIsAnError) {
  EXPECT_TRUE(throws<std::runtime_error>("rank 1 has exited", [] {
    run_loopback(2, [](const Comm& comm) {
      if (comm.rank() == 0) transport::barrier(comm);
    });
  }));
}

TEST(Loopback, AllReducePicksBySizeAndHosts) {
  using transport::Algorithm;
  for (const int per_host : {0, 2}) {
    const auto body = [&](const Comm& comm) {
      const auto chosen = [&](std::size_t count) {
        std::vector<double> data(count);
        return transport::all_reduce(comm, data, transport::Reduction::sum).algorithm;
      };
      EXPECT_EQ(chosen(10), Algorithm::direct);
      EXPECT_EQ(chosen(100000), per_host == 0 ? Algorithm::ring : Algorithm::hierarchical);
    };
    run_loopback(4, body, {.ranks_per_host = per_host});
  }
}

}  // namespace paulium::test
