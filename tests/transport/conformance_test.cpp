// What every back end must do. These cases run on loopback ranks and under mpiexec.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>
#include <thread>

#include "transport/groups.hpp"

namespace paulium::test {
namespace {

using namespace transport;
using Data = std::vector<std::byte>;
constexpr std::array<std::size_t, 4> kLengths{0, 1, 13, 70001};

template <class Part>
Data joined(int ranks, Part part) {
  Data all;
  for (int rank = 0; rank < ranks; ++rank) {
    const Data bytes = part(rank);
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

/// A buffer that starts at an odd address, between guard bytes that must stay as they are.
class OffsetBuffer {
 public:
  explicit OffsetBuffer(std::size_t bytes) : data_(bytes + 6, kGuard) {}
  explicit OffsetBuffer(ConstBytes content) : OffsetBuffer(content.size()) {
    std::copy(content.begin(), content.end(), bytes().begin());
  }
  Bytes bytes() { return Bytes(data_).subspan(3, data_.size() - 6); }
  bool holds(ConstBytes content) const { return data_ == OffsetBuffer(content).data_; }

 private:
  static constexpr std::byte kGuard{0xFF};
  Data data_;
};

template <class T>
T contribution(int rank, std::size_t k) {
  return static_cast<T>(static_cast<int>((static_cast<std::size_t>(rank) * 37 + k * 11) % 101) -
                        50);
}

template <class T>
std::vector<T> contributions(int rank, std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t k = 0; k < count; ++k) values[k] = contribution<T>(rank, k);
  return values;
}

template <class T>
std::vector<T> expected_reduction(int ranks, std::size_t count, Reduction reduction) {
  std::vector<T> total = contributions<T>(0, count);
  for (std::size_t k = 0; k < count; ++k) {
    for (int rank = 1; rank < ranks; ++rank) {
      const T part = contribution<T>(rank, k);
      if (reduction == Reduction::min || reduction == Reduction::max) {
        total[k] =
            reduction == Reduction::min ? std::min(total[k], part) : std::max(total[k], part);
      } else {
        total[k] += part;
      }
    }
    if (reduction == Reduction::mean) total[k] /= static_cast<T>(ranks);
  }
  return total;
}

template <class T>
void check_reductions(const Comm& comm, std::size_t count, const ReduceOptions& options) {
  for (const auto reduction : {Reduction::sum, Reduction::mean, Reduction::min, Reduction::max}) {
    const auto expected = expected_reduction<T>(comm.size(), count, reduction);
    auto mine = contributions<T>(comm.rank(), count);
    OffsetBuffer out(count * sizeof(T));
    all_reduce(comm, bytes_of(mine), out.bytes(), number_of<T>(), reduction, options);
    EXPECT_TRUE(out.holds(bytes_of(expected)));
    all_reduce(comm, mine, reduction, options);
    EXPECT_EQ(mine, expected);
  }
}

void expect_usable(const Comm& comm) { EXPECT_EQ(reduced(comm, 1, Reduction::sum), comm.size()); }

}  // namespace

TEST(Conformance, BarrierWaitsForTheSlowestRank) {
  on_each_group([](const Comm& comm) {
    const auto now = [] { return std::chrono::system_clock::now().time_since_epoch().count(); };
    if (comm.rank() == comm.size() - 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto entered = now();
    barrier(comm);
    const auto left = now();
    EXPECT_GE(left, reduced(comm, entered, Reduction::max));
  });
}

TEST(Conformance, BroadcastWorksFromTheFirstAndLastRank) {
  on_each_group([](const Comm& comm) {
    for (const auto algorithm : {Algorithm::automatic, Algorithm::tree}) {
      for (const int root : {0, comm.size() - 1}) {
        for (const std::size_t length : kLengths) {
          OffsetBuffer buffer(pattern(comm.rank(), 0, length));
          broadcast(comm, buffer.bytes(), root, algorithm);
          EXPECT_TRUE(buffer.holds(pattern(root, 0, length)));
        }
      }
    }
  });
}

TEST(Conformance, AllReduceGivesTheSameWithEveryAlgorithm) {
  on_each_group([](const Comm& comm) {
    for (const auto algorithm : {Algorithm::automatic, Algorithm::native, Algorithm::direct,
                                 Algorithm::ring, Algorithm::hierarchical}) {
      check_reductions<double>(comm, 0, {algorithm});
      check_reductions<std::int32_t>(comm, 1, {algorithm});
      check_reductions<std::uint64_t>(comm, 7, {algorithm});
      check_reductions<std::int64_t>(comm, 9001, {algorithm});
    }
    check_reductions<double>(comm, 301, {Algorithm::ring, 64, 1, 1});
    check_reductions<std::int32_t>(comm, 1001, {Algorithm::ring, 50, 3, 2});
    EXPECT_EQ(reduced(comm, 1 << comm.rank(), Reduction::bit_or), (1 << comm.size()) - 1);
  });
}

TEST(Conformance, ReportsGiveTheAlgorithmStepsAndBytes) {
  on_each_group([](const Comm& comm) {
    const std::size_t ranks = comm.size();
    std::vector<double> data(100 * ranks);
    const Report ring = all_reduce(comm, data, Reduction::sum, {Algorithm::ring});
    EXPECT_EQ(ring.algorithm, Algorithm::ring);
    EXPECT_EQ(ring.steps, 2 * (ranks - 1));
    EXPECT_EQ(ring.bytes_sent, 2 * (ranks - 1) * 800);
    EXPECT_EQ(ring.stalled_seconds > 0, ranks > 1);
    const Report direct = all_reduce(comm, data, Reduction::sum, {Algorithm::direct});
    EXPECT_EQ(direct.steps, ranks > 1 ? 1 : 0);
    EXPECT_EQ(direct.bytes_received, (ranks - 1) * ranks * 800);
  });
}

TEST(Conformance, ReduceScatterGivesEachRankItsPart) {
  on_each_group([](const Comm& comm) {
    for (const std::size_t count : {0, 1, 333}) {
      const auto all =
          expected_reduction<double>(comm.size(), count * comm.size(), Reduction::mean);
      std::vector<double> part(count);
      reduce_scatter(comm, contributions<double>(comm.rank(), all.size()), part, Reduction::mean);
      EXPECT_TRUE(std::equal(part.begin(), part.end(), all.data() + count * comm.rank()));
    }
  });
}

TEST(Conformance, AllGatherAndAllToAllTakeEqualParts) {
  on_each_group([](const Comm& comm) {
    const int me = comm.rank();
    for (const auto algorithm : {Algorithm::automatic, Algorithm::direct}) {
      for (const std::size_t length : kLengths) {
        OffsetBuffer all(length * comm.size());
        all_gather(comm, pattern(me, 0, length), all.bytes(), algorithm);
        EXPECT_TRUE(all.holds(joined(comm.size(), [&](int r) { return pattern(r, 0, length); })));
        all_to_all(comm, joined(comm.size(), [&](int r) { return pattern(me, r, length); }),
                   all.bytes(), algorithm);
        EXPECT_TRUE(all.holds(joined(comm.size(), [&](int r) { return pattern(r, me, length); })));
      }
    }
  });
}

TEST(Conformance, AllGatherAndAllToAllTakeACountForEachRank) {
  on_each_group([](const Comm& comm) {
    const int me = comm.rank();
    const auto part = [](int from, int to) {
      return pattern(from, to, kLengths[(from + 2 * to) % 4]);
    };
    EXPECT_EQ(gathered(comm, part(me, 0)), joined(comm.size(), [&](int r) { return part(r, 0); }));
    std::vector<std::size_t> sends;
    std::vector<std::size_t> receives;
    for (int rank = 0; rank < comm.size(); ++rank) {
      sends.push_back(part(me, rank).size());
      receives.push_back(part(rank, me).size());
    }
    const Data expected = joined(comm.size(), [&](int r) { return part(r, me); });
    OffsetBuffer incoming(expected.size());
    all_to_all(comm, joined(comm.size(), [&](int r) { return part(me, r); }), sends,
               incoming.bytes(), receives);
    EXPECT_TRUE(incoming.holds(expected));
  });
}

TEST(Conformance, SendReceiveShiftsAlongAChain) {
  on_each_group([](const Comm& comm) {
    const int me = comm.rank();
    const int to = me + 1 < comm.size() ? me + 1 : kNobody;
    const Data expected = me > 0 ? pattern(me - 1, me, 1000 + me - 1) : Data();
    OffsetBuffer incoming(expected.size());
    send_receive(comm, to == kNobody ? Data() : pattern(me, to, 1000 + me), to, incoming.bytes(),
                 me > 0 ? me - 1 : kNobody);
    EXPECT_TRUE(incoming.holds(expected));
  });
}

TEST(Conformance, SubgroupsNeedNoRankZeroAndMayHaveOneMember) {
  on_each_group([](const Comm& comm) {
    const int last = comm.size() - 1;
    const auto alone = comm.subgroup(std::array{last});
    ASSERT_EQ(alone.has_value(), comm.rank() == last);
    if (alone) check_reductions<double>(*alone, 5, {Algorithm::ring});
    if (last == 0) return;
    std::vector<int> members(last);
    std::iota(members.rbegin(), members.rend(), 1);
    const auto rest = comm.subgroup(members);
    ASSERT_EQ(rest.has_value(), comm.rank() > 0);
    if (rest) {
      EXPECT_EQ(gathered(*rest, std::array{comm.rank()}), members);
      check_reductions<double>(*rest, 50, {Algorithm::hierarchical});
    }
    expect_usable(comm);
  });
}

TEST(Conformance, AnotherThreadMayCall) {
  on_each_group([](const Comm& comm) {
    std::thread([&] { check_reductions<double>(comm, 10, {Algorithm::ring}); }).join();
    expect_usable(comm);
  });
}

TEST(Conformance, CountsMayGoPastTheIntLimit) {
  on_a_pair([](const Comm& comm) {
    std::vector<std::uint64_t> data((std::size_t{1} << 28) + 1);
    if (comm.rank() == 1) std::iota(data.begin(), data.end(), 0);
    broadcast(comm, writable_bytes_of(data), 1);
    all_reduce(comm, data, Reduction::sum);
    std::size_t wrong = 0;
    for (std::size_t k = 0; k < data.size(); ++k) wrong += data[k] != 2 * k ? 1 : 0;
    EXPECT_EQ(wrong, 0);
  });
}

TEST(Conformance, BadArgumentsAreRefusedOnAllRanksAndQueueNothing) {
  on_each_group([](const Comm& comm) {
    const bool last = comm.rank() == comm.size() - 1;
    Data data(8);
    EXPECT_TRUE(throws("is not a rank", [&] { broadcast(comm, data, last ? comm.size() : 0); }));
    EXPECT_TRUE(throws("member 0 is repeated", [&] { comm.subgroup(std::array{0, 0}); }));
    EXPECT_TRUE(throws("member -1 is not a rank", [&] { comm.subgroup(std::array{-1}); }));
    Data all(8 * comm.size() - (last ? 1 : 0));
    EXPECT_TRUE(throws("wrong length", [&] { all_gather(comm, data, all); }));
    Data longer(last ? 9 : 8);
    EXPECT_TRUE(throws("sends 8 bytes, but 9 are expected", [&] {
      send_receive(comm, data, (comm.rank() + 1) % comm.size(), longer,
                   (comm.rank() + comm.size() - 1) % comm.size());
    }));
    check_reductions<double>(comm, 3, {Algorithm::direct});
  });
}

TEST(Conformance, AMismatchIsAnErrorOnAllRanks) {
  on_each_group([](const Comm& comm) {
    if (comm.size() == 1) return;
    const bool odd = comm.rank() == 1;
    std::vector<double> data(2);
    const Bytes bytes = writable_bytes_of(data);
    EXPECT_TRUE(
        throws("rank 1 called barrier", [&] { odd ? barrier(comm) : broadcast(comm, bytes, 0); }));
    EXPECT_TRUE(throws("on 8 bytes", [&] { broadcast(comm, bytes.first(odd ? 8 : 16), 0); }));
    EXPECT_TRUE(throws("from root 1", [&] { broadcast(comm, bytes, odd ? 1 : 0); }));
    EXPECT_TRUE(throws("other arguments",
                       [&] { all_reduce(comm, data, odd ? Reduction::min : Reduction::max); }));
    expect_usable(comm);
  });
}

TEST(Conformance, AFailureReachesItsOwnGroupAndNoOther) {
  on_each_group([](const Comm& comm) {
    if (comm.size() < 2) return;
    if (const auto pair = comm.subgroup(std::array{comm.size() - 1, comm.size() - 2})) {
      EXPECT_TRUE(throws<FileError>("rank 1: disk full", [&] {
        pair->together([&] {
          if (pair->rank() == 1) throw FileError("disk full", ENOSPC);
          expect_usable(*pair);
          ADD_FAILURE() << "the call went on";
        });
      }));
    }
    expect_usable(comm);
  });
}

}  // namespace paulium::test
