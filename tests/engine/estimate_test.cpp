#include <cmath>

#include "methods/estimate/search.hpp"
#include "methods/estimate/time_grid.hpp"
#include "paulium/transport/loopback.hpp"
#include "runtime/run.hpp"
#include "support/reference.hpp"

namespace paulium::test {
namespace {

/// A search on made-up runs, whose terms go as 1 / level and whose error as `scale` times its root.
struct MadeUpSearch {
  MadeUpSearch(const std::vector<engine::Method>& methods, std::optional<double> tolerance)
      : search(question, methods, tolerance) {}

  /// Returns the seconds that it took, at so many for each term.
  double run(const std::function<double(std::size_t ladder, double level)>& value, double seconds,
             double of_term, double bytes = INFINITY) {
    double used = 0;
    while (const auto move = search.next({seconds - used, bytes})) {
      const double terms = 1000 / move->level;
      engine::Answer answer{{{0.9}, {std::sqrt(move->level)}}, {value(move->ladder, move->level)}};
      answer.stats.peak_terms = static_cast<std::size_t>(terms);
      answer.stats.stages = 100;
      answer.bytes = 10 * answer.stats.peak_terms;
      used += answer.seconds = of_term * terms;
      search.add(*move, answer);
    }
    return used;
  }

  PauliSum op = "Z0";
  Recording recording{};
  Circuit circuit{1};
  engine::Question question{.op = op,
                            .recording = recording,
                            .circuit = &circuit,
                            .sizes = {1, 1, 1, 1},
                            .scales = {1},
                            .identities = {0}};
  engine::Search search;
};

double second_is_better(std::size_t ladder, double level) {
  return (ladder == 1 ? 0.1 : -1) * std::sqrt(level);
}

}  // namespace

TEST(Search, GivesMostOfItsTimeToTheBetterMethodAndKeepsWithinIt) {
  MadeUpSearch made({{}, {}}, std::nullopt);
  const double used = made.run(second_is_better, 10, 1e-9);
  EXPECT_GT(used, 7);
  EXPECT_LT(used, 10);
  const auto& ladders = made.search.ladders();
  EXPECT_GT(ladders[1].spent(), 5 * ladders[0].spent());
  EXPECT_LT(std::abs(made.search.estimate().value), made.search.estimate().uncertainty);
}

TEST(Search, SettlesByTheSameRunsOnASlowerMachine) {
  MadeUpSearch fast({{}, {}}, 1e-3);
  MadeUpSearch slow({{}, {}}, 1e-3);
  fast.run(second_is_better, 100, 1e-11);
  slow.run(second_is_better, 100, 1e-8);
  ASSERT_TRUE(fast.search.estimate().settled);
  EXPECT_EQ(fast.search.estimate().runs.size(), slow.search.estimate().runs.size());
  EXPECT_EQ(fast.search.estimate().value, slow.search.estimate().value);
}

TEST(Search, StartsNoRunThatWouldPassTheMemory) {
  MadeUpSearch made({{}, {}}, std::nullopt);
  made.run(second_is_better, 1e9, 1e-9, 1e8);
  EXPECT_TRUE(made.search.lacks_memory);
  const std::size_t most =
      std::ranges::max(made.search.estimate().runs, {}, &EstimateRun::terms).terms;
  EXPECT_GT(most, 6'000'000);
  EXPECT_LT(most, 10'000'000);
}

TEST(Search, MethodsOnDifferentPlateausDoNotSettle) {
  MadeUpSearch made({{}, {.basis = Basis::centered}}, 1e-3);
  made.run([](auto ladder, double level) { return (ladder == 0 ? 0.5 : 0.7) + level; }, 10, 1e-9);
  const Estimate& found = made.search.estimate();
  EXPECT_FALSE(found.settled);
  EXPECT_GT(found.parts[0].disagreement, 10 * found.parts[0].drift);
}

TEST(TimeGrid, ItsErrorCoversThatOfTheStepAndOfTheInterpolation) {
  const std::vector times{0.0, 0.013, 0.77, 1.0, 1.99, 2.0};
  const Integration fine{2, 0.125, 16};
  const auto curve = [](const Integration& integration) {
    engine::Answer answer;
    const double frequency = 3 * (1 + 0.1 * std::pow(integration.time_step, 2));
    for (std::size_t k = 0; k <= integration.steps; ++k)
      answer.numbers.emplace_back(
          std::cos(frequency * integration.time_step * static_cast<double>(k)));
    answer.error_bound.resize(integration.steps + 1);
    answer.discarded_norm.resize(integration.steps + 1);
    return answer;
  };
  const engine::Answer read =
      engine::TimeGrid(fine, times).read(curve(fine), curve(engine::coarser(fine)), 1);
  for (std::size_t k = 0; k < times.size(); ++k) {
    EXPECT_LE(std::abs(read.numbers[k] - std::cos(3 * times[k])), read.step_errors[k]) << k;
    EXPECT_LT(read.step_errors[k], 0.02);
  }
}

TEST(InterruptHook, RunsWhileOnlyAnotherThreadHasWork) {
  engine::Run run({.threads = 2}, {});
  std::atomic<bool> has_begun = false;
  int looks = 0;
  const InterruptHook hook([&] { return ++looks > 10 ? throw Interrupted("enough") : void(); },
                           0.001);
  const auto task = [&](std::size_t worker, std::size_t /*task*/) {
    // The caller's task ends as soon as the other's, which has no end, has begun.
    if (worker != 0) has_begun = true;
    while (!has_begun) std::this_thread::yield();
    if (worker == 0) return;
    for (;;) run.poll();
  };
  const InterruptHook later([] {});
  EXPECT_THROW(run.parallel(2, task), Interrupted);
}

TEST(Estimate, HasTheSameBitsOnAnyThreadsAndRanks) {
  const Circuit circuit = tilted_ising(3, 12);
  const Goal goal{.tolerance = 1e-4, .seconds = INFINITY};
  const Estimate alone = estimate("Z4", circuit, "0", goal, {.threads = 1});
  EXPECT_NEAR(alone.value.real(), expectation("Z4", circuit).value.real(), alone.uncertainty);
  EXPECT_EQ(alone.value, expectation("Z4", circuit, "0", alone.best.options).value);
  transport::run_loopback(3, [&](const Comm& comm) {
    const Estimate shared = estimate("Z4", circuit, "0", goal, {.threads = 2, .comm = comm});
    EXPECT_TRUE(shared.settled);
    EXPECT_EQ(shared.value, alone.value);
    EXPECT_EQ(shared.uncertainty, alone.uncertainty);
    EXPECT_EQ(shared.runs.size(), alone.runs.size());
  });
}

TEST(Estimate, FollowsAHamiltonianAndLeavesItsBestWithTheWatcher) {
  const std::vector times{0.3, 1.0};
  StopSource source;
  std::size_t runs = 0;
  Goal goal{.tolerance = 1e-5, .seconds = INFINITY};
  const Estimate found = estimate("Z0", "X0 + Z0 + Z9", times, {}, goal);
  for (std::size_t k = 0; k < times.size(); ++k) {
    const double exact = std::pow(std::cos(std::sqrt(2.0) * times[k]), 2);
    EXPECT_NEAR(found.values[k].real(), exact, found.uncertainties[k]);
  }
  goal.watch = [&](const Estimate& best) {
    if ((runs = best.runs.size()) == 1) source.request_stop();
  };
  EXPECT_THROW(estimate("Z0", "X0 + Z0 + Z9", times, {}, goal, {.stop_token = source.get_token()}),
               Interrupted);
  EXPECT_EQ(runs, 1);
}

}  // namespace paulium::test
