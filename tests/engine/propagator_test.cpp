// A live operator, beside the gate-by-gate reference and one call of `propagate`.
#include "paulium/transport/loopback.hpp"
#include "storage/block_pool.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

/// In the order in which they act.
std::vector<Gate> acting_gates(const Circuit& circuit, const Options& options) {
  const auto gates = circuit.gates();
  if (options.picture == Picture::schrodinger) return {gates.begin(), gates.end()};
  return {gates.rbegin(), gates.rend()};
}

LabelledTerms seen_in_blocks(Propagator& live) {
  LabelledTerms terms;
  live.for_each_block([&](const TermView& block) {
    for (std::size_t k = 0; k < block.size(); ++k) {
      std::string label;
      for (Qubit q = 0; q < live.num_qubits(); ++q)
        label += "IXZY"[static_cast<unsigned>(block.letter(k, q))];
      EXPECT_EQ(block.string(k), PauliString(label));
      EXPECT_EQ(block.weight(k), PauliString(label).weight());
      EXPECT_TRUE(terms.emplace(label, block.coefficient(k)).second) << label;
    }
  });
  return terms;
}

}  // namespace

TEST(Propagator, AnyPortionsAndReadsGiveTheReference) {
  for (unsigned seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = std::array{5, 35, 70}[seed % 3];
    const PauliSum op = random.sum(qubits, 3, 12, seed % 5 == 0);
    Circuit circuit = random.layers(qubits, 1, 0.5) + random.circuit(qubits, 30, 0.5);
    if (seed % 2 == 1)
      circuit = random.with_channels(circuit, Random::kEveryChannel, 1).damp_weight(0.1);
    Options options = written_order(seed / 2, 0.02);
    if (seed % 4 == 0) options.max_weight = 4;
    Propagator live(op, options);
    PauliSum kept;
    for (const Gate& gate : acting_gates(circuit, options)) {
      live.apply(gate);
      const std::size_t read = random.below(8);
      if (read == 0) kept = live.op();
      if (read == 1) live.size();
      if (read < 2 || read > 5) continue;
      const State state(read == 2 ? "+" : "0");
      const Complex value = live.expectation(state);
      if (read == 3) {
        EXPECT_EQ(value, live.op().expectation(state));
      }
    }
    const Reference expected = reference_propagate(op, circuit, options);
    EXPECT_TRUE(agree(seen_in_blocks(live), expected.terms));
    EXPECT_EQ(live.size(), expected.terms.size());
    EXPECT_NEAR(live.outcome().discarded_norm, std::sqrt(expected.discarded_squares), 1e-11);
    EXPECT_NEAR(live.outcome().error_bound, expected.error_bound, 1e-8);
  }
}

TEST(Propagator, AValueAfterEveryGateHasTheBitsOfOneCallOnAnyThreadsAndRanks) {
  const Circuit circuit = tilted_ising(7, 9);
  const Result expected = propagate(central_zz(7), circuit, {.threshold = 2e-6, .reorder = false});
  ASSERT_GT(expected.op.size(), 20'000);
  for (const int ranks : {1, 3}) {
    transport::run_loopback(ranks, [&](const Comm& comm) {
      const Options options{.threshold = 2e-6, .threads = ranks == 1 ? 3 : 1, .comm = comm};
      Propagator live(central_zz(7), options);
      Complex value;
      for (const Gate& gate : acting_gates(circuit, options))
        value = live.apply(gate).expectation();
      EXPECT_EQ(value, expected.op.expectation());
      EXPECT_EQ(live.size(), expected.op.size());
      EXPECT_GE(live.outcome().stats.peak_terms, live.size());
      EXPECT_NEAR(live.outcome().discarded_norm, expected.discarded_norm, 1e-12);
      EXPECT_TRUE(same_bits(live.op().gather(), expected.op));
      EXPECT_EQ(live.expectation(), value);
    });
  }
}

TEST(Propagator, GatesThatWaitShareTheirStages) {
  const Circuit circuit = tilted_ising(5, 6);
  const Options options{.threshold = 1e-5};
  const Result expected = propagate(central_zz(5), circuit, options);
  const auto stages_of_feeding = [&] {
    Propagator live(central_zz(5), options);
    for (const Gate& gate : acting_gates(circuit, options)) live.apply(gate);
    EXPECT_NEAR(live.expectation().real(), expected.op.expectation().real(), 1e-4);
    return live.outcome().stats.stages;
  };
  EXPECT_EQ(stages_of_feeding(), expected.stats.stages);
  const ShrunkSwitches few_wait{{&method_switches.waiting_gates, 50}};
  EXPECT_GT(stages_of_feeding(), expected.stats.stages);
}

TEST(Propagator, ASumThatWasReadKeepsItsValue) {
  Propagator live("Z0 + X1");
  const PauliSum before = live.op();
  EXPECT_EQ(live.apply(Gate{.kind = GateKind::h, .qubits = {0}}).op(), PauliSum("X0 + X1"));
  EXPECT_EQ(before, PauliSum("Z0 + X1"));
  EXPECT_EQ(live.apply(Gate{.kind = GateKind::cx, .qubits = {1, 40}}).op(),
            PauliSum("X0 + X1 X40"));
  EXPECT_EQ(live.num_qubits(), 41);
}

TEST(Propagator, InverseNoiseMagnifiesWhatEarlierGatesDropped) {
  Propagator live("Z0 + 0.01 Z1", {.threshold = 0.1});
  EXPECT_EQ(live.size(), 1);
  live.apply(Circuit(2).pauli_lindblad({"X1"}, -0.5));
  EXPECT_NEAR(live.outcome().error_bound, 0.01 * std::exp(1), 1e-15);
}

TEST(Propagator, ARefusedGateChangesNothing) {
  Propagator live(PauliSum("Z0", 2));
  live.apply(Circuit(2).h(0));
  const auto refuses = [&](const char* cause, const auto& gates) {
    return throws(cause, [&] { live.apply(gates); });
  };
  EXPECT_TRUE(refuses("widths do not match", Circuit(3)));
  EXPECT_TRUE(refuses("unbound", Circuit(2).s(0).rx(Parameter("a"), 0)));
  EXPECT_TRUE(refuses("out of range", Gate{.kind = GateKind::x, .qubits = {2}}));
  EXPECT_TRUE(refuses("needs 2 qubits", Gate{.kind = GateKind::cx, .qubits = {0}}));
  EXPECT_TRUE(refuses("NaN", Gate{.generator = PauliString("Y0"), .angle = std::nan("")}));
  EXPECT_TRUE(refuses("no channel", Gate{.kind = GateKind::dephase, .qubits = {0}}));
  EXPECT_TRUE(throws("widths do not match", [&] { live.expectation("010"); }));
  EXPECT_EQ(live.op(), PauliSum("X0"));
}

TEST(Propagator, AnInterruptLeavesItWholeOrSaysThatItIsNot) {
  const Circuit circuit = tilted_ising(4, 4);
  const PauliSum expected = propagate("Z5", circuit, {.threshold = 1e-4}).op;
  std::array<int, 2> outcomes{};
  for (int polls = 1; polls < 60; polls += 2) {
    Propagator live("Z5", {.threshold = 1e-4, .threads = 1});
    live.apply(circuit);
    try {
      int left = polls;
      const InterruptHook hook([&] { return --left < 0 ? throw Interrupted("now") : void(); }, 0);
      live.size();
      continue;
    } catch (const Interrupted&) {
    }
    try {
      EXPECT_TRUE(same_bits(live.op(), expected));
      ++outcomes[0];
    } catch (const std::logic_error&) {
      EXPECT_TRUE(throws<std::logic_error>("lost its terms", [&] { live.apply(circuit); }));
      ++outcomes[1];
    }
  }
  EXPECT_GT(outcomes[0], 0);
  EXPECT_GT(outcomes[1], 0);
}

TEST(Propagator, AVisitorMayFailButNotChangeIt) {
  Propagator live("Z0");
  const auto meddle = [&](const TermView&) { live.apply(Circuit(1).h(0)); };
  EXPECT_TRUE(throws<std::logic_error>("in use", [&] { live.for_each_block(meddle); }));
  EXPECT_EQ(live.op(), PauliSum("Z0"));
}

TEST(Propagator, RanksThatDifferAreToldSo) {
  transport::run_loopback(2, [](const Comm& comm) {
    Propagator live(PauliSum("Z0", 2), {.comm = comm});
    EXPECT_TRUE(throws("widths", [&] { live.apply(Circuit(2 + comm.rank()).x(0)); }));
    EXPECT_EQ(live.expectation(), 1.0);
    live.apply(Circuit(2).rx(0.1 + comm.rank(), 0));
    EXPECT_TRUE(throws("different gates", [&] { live.size(); }));
    EXPECT_TRUE(throws<std::exception>("lost its terms", [&] { live.size(); }));
  });
}

TEST(Propagate, FreesASumThatIsMovedIn) {
  const auto bytes_held = [](bool moves) {
    const std::size_t before = engine::memory_in_use();
    PauliSum op = propagate(central_zz(6), tilted_ising(6, 12), {.threshold = 1e-6}).op;
    std::size_t held = 0;
    const Options options{
        .progress = [&](const Progress&) { held = engine::memory_in_use() - before; }};
    const Circuit circuit = Circuit(36).x(20);
    const PauliSum expected = PauliSum("Z20 Z21") * -op["Z20 Z21"];
    const PauliSum found =
        (moves ? propagate(std::move(op), circuit, options) : propagate(op, circuit, options)).op;
    EXPECT_EQ(found["Z20 Z21"], expected["Z20 Z21"]);
    return static_cast<double>(held);
  };
  EXPECT_LT(bytes_held(true), 0.7 * bytes_held(false));
}

TEST(ForEachBlock, ShowsEachTermOnceOnAnyThreads) {
  const PauliSum op = propagate(central_zz(6), tilted_ising(6, 12), {.threshold = 1e-6}).op;
  std::array<std::vector<Term>, 3> parts;
  op.for_each_block(
      [&](const TermView& block) {
        for (std::size_t k = 0; k < block.size(); ++k)
          parts.at(block.thread()).push_back({block.string(k), block.coefficient(k)});
      },
      parts.size());
  const std::vector<PauliSum> sums(parts.begin(), parts.end());
  EXPECT_EQ(parts[0].size() + parts[1].size() + parts[2].size(), op.size());
  EXPECT_TRUE(same_bits(sum_of(sums), op));
}

}  // namespace paulium::test
