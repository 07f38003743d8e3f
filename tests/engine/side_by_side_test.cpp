#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

std::vector<PauliSum> each_z(std::size_t qubits) {
  std::vector<PauliSum> ops;
  for (std::size_t q = 0; q < qubits; ++q) ops.emplace_back("Z" + std::to_string(q));
  return ops;
}

/// Of every call whose runs go side by side.
std::vector<Complex> values_of_many_runs(int threads) {
  const std::vector<PauliSum> ops = each_z(9);
  const Circuit step = tilted_ising(3, 2);
  const std::vector<State> states{"0", "+"};
  std::vector<Complex> all;
  const auto add = [&](const auto& values) { all.insert(all.end(), values.begin(), values.end()); };
  for (const Basis basis : {Basis::pauli, Basis::centered}) {
    const Options options{.threshold = 1e-5, .threads = threads, .basis = basis};
    for (const auto& row : expectations(ops, step * 3, states, options).values) add(row);
    for (const auto& row : time_profile(ops, step, 3, "0", options).values) add(row);
  }
  const Options options{.threads = threads};
  add(echo("Z4", step * 5, Circuit(9).rx(0.4, 1), std::vector{0.02, 0.01, 0.0}, 5, options).values);
  for (const auto& row :
       otoc("Z4", step, 3, Letter::X, 5, {.threshold = 0.01, .threads = threads}).values)
    add(row);
  return all;
}

}  // namespace

TEST(SideBySide, RunsHaveTheBitsThatTheyHaveInTurn) {
  const std::vector<Complex> in_turn = values_of_many_runs(1);
  EXPECT_EQ(values_of_many_runs(4), in_turn);
  const ShrunkSwitches all_are_large{{&speed_switches.shared_call_bytes, 1},
                                     {&speed_switches.task_rows, 8}};
  EXPECT_EQ(values_of_many_runs(4), in_turn);
}

TEST(SideBySide, CallsAreUnderWayAtOnceAlsoWhenNested) {
  constexpr int kThreads = 4;
  std::atomic<int> begun = 0;
  const auto meet = [&](std::size_t /*k*/) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    for (++begun; begun < kThreads && std::chrono::steady_clock::now() < limit;)
      std::this_thread::yield();
    EXPECT_GE(begun, kThreads);
  };
  side_by_side(2, [&](std::size_t /*k*/) { side_by_side(2, meet); }, {.threads = kThreads});
}

TEST(SideBySide, OnlyOneCallAtATimeGrowsLarge) {
  const auto most_at_once = [](std::size_t bytes) {
    speed_switches.shared_call_bytes.size = bytes;
    std::atomic<int> large = 0;
    std::atomic<int> most = 0;
    const auto call = [&](std::size_t /*k*/) {
      bool counted = false;
      const Recording watch{.callback = [&](std::size_t /*time*/, const PauliSum& now) {
        if (now.size() > 20'000 && !std::exchange(counted, true))
          most = std::max<int>(most, ++large);
        std::this_thread::sleep_for(std::chrono::milliseconds(counted && most < 2 ? 50 : 0));
      }};
      time_series(central_zz(5), tilted_ising(5, 1), 12, watch, {.threshold = 1e-6});
      EXPECT_TRUE(counted);
      --large;
    };
    side_by_side(3, call, {.threads = 3});
    return most.load();
  };
  const ShrunkSwitches restored{};
  EXPECT_GT(most_at_once(SIZE_MAX), 1);
  EXPECT_EQ(most_at_once(50'000), 1);
}

TEST(SideBySide, TheFirstErrorEndsAllCallsAndIsRethrown) {
  const auto call = [](std::size_t k) {
    if (k == 1) throw std::invalid_argument("the second");
    // This would take days.
    time_series(central_zz(4), tilted_ising(4, 1000), 100'000, {}, {.threshold = 1e-9});
  };
  EXPECT_TRUE(
      throws<std::invalid_argument>("the second", [&] { side_by_side(50, call, {.threads = 3}); }));
  const InterruptHook hook([] { throw Interrupted("by the hook"); }, 0.02);
  EXPECT_TRUE(throws<Interrupted>("by the hook", [&] {
    side_by_side(50, [&](std::size_t k) { call(k + 2); }, {.threads = 3});
  }));
}

TEST(SideBySide, AHookMayCallTheLibraryWhileItsThreadHelpsAnotherRun) {
  const ShrunkSwitches all_are_large{{&speed_switches.shared_call_bytes, 1},
                                     {&speed_switches.task_rows, 8}};
  const std::vector<State> states{"0"};
  const auto values = [&](std::size_t steps, int threads) {
    return expectations(each_z(9), tilted_ising(3, steps), states, {.threads = threads}).values;
  };
  const auto short_ones = values(1, 1);
  const auto long_ones = values(4, 1);
  bool is_inside = false;
  const InterruptHook hook(
      [&] {
        if (std::exchange(is_inside, true)) return;
        EXPECT_EQ(values(1, 4), short_ones);
        is_inside = false;
      },
      0.002);
  EXPECT_EQ(values(4, 4), long_ones);
}

TEST(SideBySide, ProgressComesFromARunOnAnyThreadAndCanEndIt) {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> begun = false;
  const auto stop = [&](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (progress.done > 0) throw std::range_error("enough");
  };
  const auto call = [&](std::size_t /*k*/) {
    while (std::this_thread::get_id() == caller && !begun) std::this_thread::yield();
    if (std::this_thread::get_id() == caller) return;
    begun = true;
    // This would take hours.
    time_series("Z5", tilted_ising(4, 100), 1'000'000, {}, {.max_terms = 50, .progress = stop});
  };
  EXPECT_TRUE(throws<std::range_error>("enough", [&] { side_by_side(2, call, {.threads = 2}); }));
}

TEST(SideBySide, CallbacksRunOnTheCallingThread) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto note = [&](const auto& /*argument*/) {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  };
  const std::vector<State> states{"0"};
  const Circuit quench = tilted_ising(4, 6);
  expectations(each_z(16), quench, states, {.threshold = 1e-5, .threads = 4, .progress = note});
  expectations(each_z(16), quench, states, {.threshold = 1e-3, .threads = 4, .rule = note});
  EXPECT_EQ(threads, std::set{std::this_thread::get_id()});
}

}  // namespace paulium::test
