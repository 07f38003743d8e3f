#include "schedule/planner.hpp"

#include "schedule/commuting_set.hpp"
#include "schedule/compile.hpp"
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
