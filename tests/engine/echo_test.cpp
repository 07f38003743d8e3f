#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"

namespace paulium::test {

TEST(Echo, AnyKickGivesTheOverlapOfTheReference) {
  const std::array exact{0.0};
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed % 8 == 7 ? 40 : 4;
    const PauliSum op = random.sum(qubits, 3, 12, seed % 2 == 1);
    const Circuit circuit = random.circuit(qubits, 8, 1);
    Circuit kick = seed % 4 == 0 ? random.layers(qubits, 1, 0.3) : random.circuit(qubits, 6, 0.5);
    if (seed % 3 == 0)
      kick = random.with_channels(kick, Random::kEveryChannel, 2).damp_weight(0.1, 1);
    const LabelledTerms before = reference_propagate(op, circuit, {}).terms;
    LabelledTerms after = reference_propagate(op, kick + circuit, {}).terms;
    Complex overlap;
    for (const auto& [label, value] : before) overlap += std::conj(value) * after[label];
    transport::run_loopback(1 + static_cast<int>(seed % 5 / 3), [&](const Comm& comm) {
      const Echo found = echo(op, circuit, kick, exact, 4, {.comm = comm});
      EXPECT_LT(std::abs(found.value - overlap / (op.norm() * op.norm())), 1e-13);
      EXPECT_LT(found.uncertainty, 1e-11);
    });
  }
}

TEST(Echo, AWideKickCostsNoMoreThanTheTermsThatItMeets) {
  Circuit kick(200);
  PauliString string;
  for (Qubit q = 0; q < 200; ++q) {
    kick.rz(0.1, q);
    string.set(q, Letter::X);
  }
  const std::array exact{0.0};
  EXPECT_NEAR(echo(string, Circuit(200), kick, exact).value.real(), std::pow(std::cos(0.1), 200),
              1e-13);
}

TEST(Echo, SampledValuesHaveTheSameBitsOnAnyRanks) {
  const std::array ladder{0.04, 0.02};
  const Circuit step = Circuit(8).rzz(0.9, lattices::chain(8)).rx(0.8, {0, 1, 2, 3, 4, 5, 6, 7});
  const Circuit kick = Circuit(8).rz(0.5, {2, 3, 4}).rx(0.2, 3);
  const Echo alone = echo("Z0 + X3", step * 6, kick, ladder);
  const Otoc cone = otoc("Z0", step, 6, Letter::Y, 3, {.threshold = 0.02});
  EXPECT_GT(alone.standard_error[1], 0);
  transport::run_loopback(3, [&](const Comm& comm) {
    const Echo spread = echo("Z0 + X3", step * 6, kick, ladder, 4, {.comm = comm});
    EXPECT_EQ(spread.values, alone.values);
    EXPECT_EQ(spread.standard_error, alone.standard_error);
    EXPECT_EQ(otoc("Z0", step, 6, Letter::Y, 3, {.threshold = 0.02, .comm = comm}).values,
              cone.values);
  });
}

}  // namespace paulium::test
