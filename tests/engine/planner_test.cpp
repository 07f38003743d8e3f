#include "schedule/planner.hpp"

#include "schedule/commuting_set.hpp"
#include "schedule/compile.hpp"
#include "schedule/stage_cache.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

using engine::Plan;
using engine::Program;
using engine::Support;
using Places = std::vector<std::size_t>;

/// The operations keep the order written.
Program as_written(const Circuit& circuit) {
  return Program(engine::compile(circuit, {.heisenberg = false, .reorder = false}));
}

Support support_of(const char* label) {
  const PauliString string(label);
  std::vector<Word> words(words_for(string.num_qubits()));
  for (const auto& [index, bits] : string.pieces()) words[index] = bits;
  return Support(words);
}

const std::vector<int> kEight{0, 1, 2, 3, 4, 5, 6, 7};

}  // namespace

TEST(Planner, ALayerTakesTheRotationsThatCanActAndEndsAtOneThatDoesNotCommute) {
  const Program program = as_written(Circuit(8).rx(0.9, kEight).rz(0.9, kEight) * 4);
  const Plan plan = plan_stage(program, 0, support_of("ZZZIZXZZ"), {.dimension = 4});
  EXPECT_EQ(plan.kind, Plan::Kind::commuting);
  EXPECT_EQ(plan.steps, (Places{0, 1, 2, 4, 6, 7}));
  EXPECT_EQ(plan.end, 8);
  const Support after = support_after(program, plan, support_of("ZZZIZXZZ"));
  EXPECT_EQ(after[0], Letter::Y);
  EXPECT_EQ(after[3], Letter::I);
  EXPECT_EQ(after[5], Letter::X);
}

TEST(Planner, AStepThatRepeatsIsPlannedOnceAndOneThatDiffersAgain) {
  const auto step = [](double angle) { return Circuit(8).rx(0.9, kEight).rz(angle, kEight); };
  const auto program = std::make_shared<const Program>(engine::compile(
      step(0.9) * 4 + step(0.9).rz(0.8, 7) + step(0.9), {.heisenberg = false, .reorder = false}));
  const Support all = support_of("YYYYYYYY");
  engine::StageCache cache(1 << 20);
  const auto at = [&](std::size_t begin) {
    return cache.get(program, begin, all, {}, {.dimension = 4}, {});
  };
  at(8);
  const engine::PlannedStage second = at(24);
  const engine::PlannedStage third = at(40);
  EXPECT_EQ(third.stage, second.stage);
  EXPECT_EQ(third.plan.steps, plan_stage(*program, 40, all, {.dimension = 4}).steps);
  EXPECT_EQ(third.plan.end, 48);
  // It starts alike.
  EXPECT_EQ(at(72).stage->steps.size(), 9);
}

TEST(Planner, AThresholdCutsAfterEachGateOfTheNewOrder) {
  std::size_t changed = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    // Site by site, which takes far more layers than it needs. The angles tell the gates apart.
    Circuit written(7);
    for (int round = 0; round < 3; ++round) {
      for (Qubit q = 0; q < 6; ++q)
        written.rzz(random.uniform(0.8), {q, q + 1}).rx(random.uniform(0.8), q);
    }
    Circuit moved(7);
    for (const engine::Operation& operation : engine::compile(written, {}))
      moved =
          Circuit(7).pauli_rotation(std::atan2(operation.sin, operation.cos), operation.generator) +
          moved;
    const PauliSum op = random.sum(7, 3, 6, seed % 2 == 1);
    EXPECT_TRUE(agree(reference_propagate(op, moved, {}).terms,
                      reference_propagate(op, written, {}).terms, 1e-12, false));
    const Reference expected = reference_propagate(op, moved, {.threshold = 0.01});
    const Result found = propagate(op, written, {.threshold = 0.01});
    EXPECT_TRUE(agree(labelled(found.op, 7), expected.terms));
    EXPECT_NEAR(found.error_bound, expected.error_bound, 1e-11);
    changed +=
        agree(expected.terms, reference_propagate(op, written, {.threshold = 0.01}).terms) ? 0 : 1;
  }
  EXPECT_GT(changed, 4);
}

TEST(Planner, AMixedStageEndsAtItsDimension) {
  Circuit circuit(8);
  for (const int q : kEight) circuit.rx(0.9, q).rz(0.9, q).ry(0.9, q);
  const Plan plan = plan_stage(as_written(circuit), 0, support_of("ZZZZZZZZ"), {.dimension = 4});
  EXPECT_EQ(plan.kind, Plan::Kind::mixed);
  EXPECT_EQ(plan.steps, (Places{0, 1, 2, 3, 4, 5}));
}

TEST(Planner, NoiseIsAStepBetweenRotationsAndTheTailAfterThem) {
  const Program program =
      as_written(Circuit(2).rx(0.3, 0).dephase(0.1, 0).rx(0.3, 0).dephase(0.1, 0).cx({0, 1}));
  const Plan plan = plan_stage(program, 0, support_of("ZI"));
  EXPECT_EQ(plan.steps, (Places{0, 1, 2}));
  EXPECT_EQ(plan.branching, 2);
  EXPECT_EQ(plan.tail, (Places{3, 4}));
  EXPECT_EQ(plan.end, program.size());
}

TEST(Planner, MatricesOnSeparateQubitsShareAStage) {
  const GateMatrix matrix = Random(0).kraus(2, 1, 0.5)[0];
  const Program program =
      as_written(Circuit(4).unitary(matrix, {0, 1, 2, 3}).unitary(matrix, {1, 2}));
  const Plan plan = plan_stage(program, 0, support_of("ZIIZ"));
  EXPECT_EQ(plan.kind, Plan::Kind::blocks);
  EXPECT_EQ(plan.steps, (Places{0, 1}));
}

TEST(Planner, TheIndexFindsWhatAScanFinds) {
  const ShrunkSwitches shrunk{{&speed_switches.idle_operations, 1}};
  Random random(0);
  const Program program =
      as_written(random.with_channels(random.circuit(70, 300, 1), Random::kEveryChannel, 9));
  for (const char* label : {"I", "Z3", "X40 Y69"}) {
    const Support support = support_of(label);
    std::size_t next = program.size();
    for (std::size_t k = program.size(); k-- > 0;) {
      if (support.is_touched_by(program[k])) next = k;
      ASSERT_EQ(program.next_touching(k, support), next) << label << " from " << k;
    }
  }
}

TEST(Planner, RepeatedGeneratorsAreRememberedOnce) {
  const std::vector<PauliString> generators{PauliString("XX"), PauliString("YY"),
                                            PauliString("ZZ")};
  engine::CommutingSet set;
  for (std::size_t k = 0; k < 3000; ++k) {
    ASSERT_TRUE(set.admits(generators[k % 3]));
    set.add(generators[k % 3]);
  }
  EXPECT_LT(set.remembered(), 20);
  EXPECT_FALSE(set.admits(PauliString("XZ")) || set.admits(PauliString("ZI")));
}

TEST(Planner, RepeatedCommutingGatesTakeLongStages) {
  const Circuit step = Circuit(2).rxx(0.01, {0, 1}).ryy(0.02, {0, 1}).rzz(0.03, {0, 1});
  for (const Options& options :
       {Options{}, Options{.threshold = 1e-9}, Options{.max_terms = 100}}) {
    const Result result = propagate("Z0", step * 2700, options);
    EXPECT_LE(result.stats.stages, 3 * 2700 / 64 + 1);
    EXPECT_NEAR(result.op["Z0"].real(), std::cos(27.0) * std::cos(54.0), 1e-11);
  }
}

}  // namespace paulium::test
