// No speed switch changes a bit. The test finds them by their struct, so a new one is covered too.
#include <array>
#include <bit>
#include <filesystem>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

using SwitchArray =
    std::array<engine::SizeSwitch, sizeof(engine::SpeedSwitches) / sizeof(engine::SizeSwitch)>;

/// Results that pass every speed switch. A number is the coefficient of an identity.
std::vector<PauliSum> results_of_every_kind() {
  const std::filesystem::path folder = testing::TempDir() + "speed-" + std::to_string(getpid());
  Random random(0);
  const PauliSum op = random.sum(7, 4, 30, false);
  const PauliSum other = random.sum(7, 4, 60, true);
  const Circuit clean = random.layers(7, 2, 0.5) + random.circuit(7, 24, 0.4);
  const Circuit noisy = random.with_channels(clean, Random::kEveryChannel, 8);
  std::vector<PauliSum> all;
  const auto add_number = [&](Complex number) { all.push_back(PauliSum("I") * number); };
  const auto halve = [](const TermBlock& block) {
    for (Complex& value : block.coefficients) value /= 2;
  };

  all.push_back(propagate(op, noisy, {.threshold = 0.01, .max_terms = 300}).op);
  all.push_back(propagate(op, clean, {.threshold = 0.01, .rule = halve}).op);
  all.push_back(
      propagate(op, clean, {.threshold = 0.01, .max_weight = 8, .weight = Weight::majorana}).op);
  all.push_back(
      propagate(op, clean, {.threshold = 0.01, .max_memory = 1 << 25, .spill = folder}).op);
  all.push_back(propagate("Z0", tilted_ising(4, 2), {.threshold = 1e-4}).op);
  Propagator live(op, {.threshold = 0.01});
  for (const Gate& gate : clean.gates().last(6)) add_number(live.apply(gate).expectation("+"));
  all.push_back(live.op());
  all.push_back(multiply(op, other));
  all.emplace_back(all[0].terms());
  all.emplace_back(random.sum(200, 3, 20, false).terms());
  all.push_back(evolve(other, op, std::vector{0.01}, {}, {.threshold = 1e-3}).op);
  for (const double slope : gradient(op, noisy, "+", {}, {.threshold = 0.01}).gradient)
    add_number(slope);
  const SiteTensor site{1, 1, {0.6, Complex(0.1, 0.8)}};
  add_number(all[0].expectation(MatrixProductState(std::vector(7, site))));
  const std::vector<State> states{"+"};
  for (const auto& row :
       expectations(std::vector{op, other}, clean, states, {.threshold = 0.01, .threads = 2})
           .values)
    add_number(row[0]);
  const Surrogate recorded =
      surrogate(op, Circuit(7).rx(Parameter("a"), 0) + clean, "0", {}, {.threshold = 0.01});
  for (const double slope : recorded.batch(std::vector(9, 0.01), 9, true, {.threads = 1}).gradients)
    add_number(slope);
  transport::run_loopback(3, [&](const Comm& comm) {
    const PauliSum spread = propagate(op, clean, {.threshold = 0.01, .comm = comm}).op;
    const Complex overlap = spread.overlap(other.distribute(comm));
    spread.save(folder / "sum");
    const PauliSum whole = load(folder / "sum", comm).gather();
    if (comm.rank() != 0) return;
    all.push_back(whole);
    add_number(overlap);
  });
  std::filesystem::remove_all(folder);
  return all;
}

}  // namespace

TEST(SpeedSwitches, NoneChangesABit) {
  const std::vector<PauliSum> expected = results_of_every_kind();
  for (std::size_t k = 0; k < SwitchArray().size(); ++k) {
    SCOPED_TRACE("switch " + std::to_string(k));
    const ShrunkSwitches restored{};
    auto switches = std::bit_cast<SwitchArray>(engine::SpeedSwitches());
    switches[k].size = 1;
    speed_switches = std::bit_cast<engine::SpeedSwitches>(switches);
    const std::vector<PauliSum> found = results_of_every_kind();
    EXPECT_TRUE(std::bit_cast<SwitchArray>(speed_switches)[k].taken);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t j = 0; j < found.size(); ++j)
      EXPECT_TRUE(same_bits(found[j], expected[j])) << j;
  }
}

}  // namespace paulium::test
