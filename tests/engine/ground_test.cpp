// The parts of a flow, and whole flows on threads and ranks. tests/python has the exact energies.
#include "methods/ground/batch.hpp"
#include "methods/ground/charges.hpp"
#include "methods/ground/excitations.hpp"
#include "paulium/transport/loopback.hpp"
#include "sums/sum_data.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

engine::RawSum rows_of(engine::Run& run, const PauliSum& op) {
  const auto layout = engine::Layout::identity(op.num_qubits());
  return {layout, engine::share_of(run, op, layout)};
}

double reference_energy(const PauliSum& op, const Circuit& circuit) {
  double energy = 0;
  for (const auto& [label, value] : reference_propagate(op, circuit, {}).terms)
    energy += label.find_first_of("XY") == std::string::npos ? value.real() : 0;
  return energy;
}

}  // namespace

TEST(RotationBatch, GivesTheEnergyAfterItsRotationsWithoutRunningThem) {
  for (const auto& [qubits, weight, tries] : {std::array{6, 6, 12}, {40, 3, 30}, {150, 2, 190}}) {
    SCOPED_TRACE(qubits);
    Random random(qubits);
    const PauliSum op = random.sum(qubits, weight, 200, false);
    engine::Run run;
    const engine::RawSum sum = rows_of(run, op);
    engine::RotationBatch batch(sum.layout, qubits);
    Circuit circuit(qubits);
    for (int k = 0; k < tries; ++k) {
      const engine::FlowRotation next{PauliString(random.label(qubits, weight)), random.uniform(1)};
      if (batch.add(next))
        circuit = Circuit(qubits).pauli_rotation(next.angle, next.generator) + circuit;
    }
    EXPECT_LT(circuit.size(), tries);
    EXPECT_GT(circuit.size(), qubits / 3);
    EXPECT_TRUE(qubits < 150 || circuit.size() > 64);
    EXPECT_NEAR(batch.energy_after(run, sum.terms), reference_energy(op, circuit), 1e-12);
  }
}

TEST(Excitations, PredictTheEnergyAtAnyAngle) {
  Random random(3);
  const PauliSum op = random.sum(5, 5, 150, false);
  engine::Run run;
  engine::Router router(run);
  const auto found = engine::excitations_of(router, rows_of(run, op), 12, op.norm());
  EXPECT_GE(found.strongest.size(), 12);
  for (const auto& [generator, slope, gap] : found.strongest) {
    const double change = slope * std::sin(0.9) + gap * std::pow(std::sin(0.45), 2);
    EXPECT_NEAR(found.energy + change,
                reference_energy(op, Circuit(5).pauli_rotation(0.9, generator)), 1e-9);
    EXPECT_NE(slope, 0);
  }
}

TEST(BrokenSymmetry, IsOneThatFlipsQubits) {
  EXPECT_TRUE(engine::has_broken_symmetry("Z0 Z1 + X0 + X1"));
  EXPECT_FALSE(engine::has_broken_symmetry("Z0 Z1 + X0 + X1 + 0.1 Z0"));
  EXPECT_FALSE(engine::has_broken_symmetry("X0 X90 + Z0 + Z90"));
}

TEST(GroundState, HasTheSameBitsOnAnyThreadsAndRanks) {
  const PauliSum h = models::heisenberg(lattices::square(3, 4));
  const FlowGoal goal{.seconds = INFINITY};
  const GroundState expected =
      ground_state(h, "010110100101", goal, {.threshold = 5e-3, .threads = 1});
  EXPECT_GT(expected.stats.peak_terms, 2000);
  const ShrunkSwitches small{{&speed_switches.bucket_rows, 64}};
  for (const int ranks : {1, 3}) {
    transport::run_loopback(ranks, [&](const Comm& comm) {
      const GroundState found = ground_state(h.distribute(comm), "010110100101", goal,
                                             {.threshold = 5e-3, .threads = 2, .comm = comm});
      EXPECT_EQ(found.circuit, expected.circuit);
      EXPECT_EQ(found.energy, expected.energy);
      EXPECT_EQ(found.extrapolated, expected.extrapolated);
      EXPECT_EQ(found.uncertainty, expected.uncertainty);
    });
  }
}

TEST(PoolGradients, AreTheSameByAmplitudesAndByARecording) {
  Random random(5);
  const PauliSum op = random.sum(40, 3, 60, false);
  const Circuit circuit = random.circuit(40, 25, 0.7);
  std::vector<PauliSum> pool;
  for (const Term& term : op.terms()) {
    if (term.string.is_identity()) continue;
    const PauliString letter(random.below(2) == 0 ? Letter::Z : Letter::X,
                             term.string.support()[0]);
    pool.push_back(PauliSum((term.string * letter).string) * random.uniform(3));
  }
  for (const char* state : {"0", "1", "-", "r"}) {
    method_switches.pool_strings = {SIZE_MAX};
    const PoolGradients expected = pool_gradients(op, circuit, pool, state);
    EXPECT_GT(std::ranges::count_if(expected.values, [](double v) { return std::abs(v) > 0.01; }),
              2);
    const ShrunkSwitches by_amplitudes{{&method_switches.pool_strings, 0}};
    transport::run_loopback(state[0] == '0' ? 3 : 1, [&](const Comm& comm) {
      const PoolGradients found = pool_gradients(op, circuit, pool, state, {.comm = comm});
      EXPECT_NEAR(found.value, expected.value, 1e-12);
      for (std::size_t k = 0; k < pool.size(); ++k)
        EXPECT_NEAR(found.values[k], expected.values[k], 1e-12);
    });
  }
}

}  // namespace paulium::test
