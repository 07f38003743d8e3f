// The paths of large sums and circuits, on tiny inputs, against the gate-by-gate reference.
#include <filesystem>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

/// Every kind of stage, with real and complex rows, in both pictures, and under both kinds of rule.
void expect_reference_on_tiny_circuits(const Comm& comm = {}) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed == 5 ? 40 : 7;
    const Circuit clean =
        random.layers(qubits, 2, seed % 2 == 0 ? 0.1 : 0.7) + random.circuit(qubits, 24, 0.4);
    const std::size_t kinds = seed % 3 == 1 ? Random::kPauliNoise : Random::kEveryChannel;
    Options options = written_order(seed, seed == 5 ? 0.05 : 0.01);
    options.comm = comm;
    if (seed >= 4) options.max_weight = 4;
    expect_reference(random.sum(qubits, 4, 30, seed == 3),
                     seed % 3 == 0 ? clean : random.with_channels(clean, kinds, 8), options);
  }
}

void expect_reference_with(std::initializer_list<ShrunkSwitches::Setting> settings) {
  const ShrunkSwitches shrunk(settings);
  expect_reference_on_tiny_circuits();
}

}  // namespace

TEST(LargePaths, Compiling) {
  expect_reference_with({{&method_switches.frame_words, 6}});
  expect_reference_with({{&method_switches.probe_growth, 1}});
}

TEST(LargePaths, Planning) {
  expect_reference_with(
      {{&speed_switches.idle_operations, 1}, {&speed_switches.generators_on_qubit, 1}});
  expect_reference_with({{&method_switches.stage_steps, 7}, {&method_switches.tail_operations, 2}});
  expect_reference_with({{&method_switches.mixed_steps, 2}, {&speed_switches.noise_run, 2}});
  expect_reference_with(
      {{&method_switches.mixed_dimension, 1}, {&method_switches.matrix_bytes, 1}});
}

TEST(LargePaths, AFullReorderWindow) {
  const ShrunkSwitches shrunk{{&method_switches.reorder_window, 2}};
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const PauliSum op = random.sum(4, 3, 3, false);
    const Circuit circuit = random.with_channels(random.circuit(4, 40, 3), Random::kAndDamping, 8);
    const Result result = propagate(op, circuit);
    EXPECT_TRUE(
        agree(labelled(result.op, 4), reference_propagate(op, circuit, {}).terms, 1e-12, false));
    EXPECT_EQ(result.error_bound, 0);
  }
}

TEST(LargePaths, SplitStages) {
  expect_reference_with(
      {{&method_switches.giant_coset, 8}, {&method_switches.steps_per_dimension, 1}});
  // With no survey, giant cosets are found from the sizes of the bins.
  expect_reference_with(
      {{&method_switches.giant_coset, 8}, {&method_switches.unsurveyed_terms, 1}});
  expect_reference_with({{&method_switches.crowded_bin, 2}, {&method_switches.bin_rows, 4}});
}

TEST(LargePaths, DoomedCosets) {
  const ShrunkSwitches shrunk{{&method_switches.shortcut_terms, 1}};
  const Circuit step =
      Circuit(9).rx(0.7, {0, 1, 2, 3, 4, 5, 6, 7, 8}).rzz(-std::acos(0), lattices::square(3, 3));
  const Options options{.threshold = 0.02, .reorder = false};
  expect_reference("Z4", step * 4, options);
  // No result of the first term can exceed 0.03 cos⁶(0.7), so it is counted once, as it is.
  const Circuit layer = Circuit(7).rx(0.7, {0, 1, 2, 3, 4, 5});
  const PauliSum op("0.03 Z0 Z1 Z2 Z3 Z4 Z5 + Z6");
  expect_reference(op, layer, options);
  EXPECT_DOUBLE_EQ(propagate(op, layer, options).error_bound, 0.03);
  expect_reference_on_tiny_circuits();
}

TEST(LargePaths, SkippedTerms) {
  const ShrunkSwitches shrunk{{&method_switches.shortcut_terms, 1}};
  std::size_t skipped = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const PauliSum op = random.sum(6, 3, 10, seed % 2 == 1);
    Circuit circuit = random.layers(6, 1, 0.7) + random.circuit(6, 10, 0.7);
    if (seed % 3 == 0) circuit = random.with_channels(circuit, Random::kEveryChannel, 8);
    const Options options{.threshold = 0.01, .reorder = false};
    const Reference expected = reference_propagate(op, circuit, options);
    Complex value;
    for (const auto& [label, coefficient] : expected.terms) {
      if (label.find_first_of("XY") == std::string::npos) value += coefficient;
    }
    const Expectation found = expectation(op, circuit, "0", options);
    EXPECT_LT(std::abs(found.value - value), 1e-13);
    EXPECT_LE(found.error_bound, expected.error_bound + 1e-11);
    EXPECT_LE(std::abs(found.value - expectation(op, circuit).value), found.error_bound + 1e-13);
    skipped += propagate(op, circuit, options).stats.peak_terms - found.stats.peak_terms;
  }
  EXPECT_GT(skipped, 0);
}

TEST(LargePaths, KernelsAtEachLevel) {
  for (const std::string& level : simd_levels()) {
    const ScopedVariable simd("PAULIUM_SIMD", level);
    expect_reference_with(
        {{&speed_switches.large_term_list, 1}, {&speed_switches.filtered_table, 8}});
    expect_reference_with(
        {{&speed_switches.tabulated_terms, 1}, {&speed_switches.marked_terms, 1}});
    // Every coset is hashed, and then the wider ones are taken in parts.
    expect_reference_with({{&speed_switches.key_bits, 1}});
    expect_reference_with({{&speed_switches.key_bits, 6}, {&speed_switches.large_term_list, 4}});
  }
}

TEST(LargePaths, KeysPartsAndHashesGiveTheSameBits) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    // Rows of one to five words.
    const std::size_t qubits = 12 + 32 * (seed % 5);
    const PauliSum op = random.sum(qubits, 5, 40, false);
    const Circuit basis = random.circuit(qubits, 2 * qubits, 0);
    const Circuit circuit = random.layers(qubits, 1, seed < 5 ? 0.05 : 0.6) + basis;
    const Options options{.threshold = seed < 5 ? 1e-4 : 1e-2};
    const Result keyed = propagate(op, circuit, options);
    EXPECT_GT(keyed.stats.peak_terms, 2 * op.size());
    for (const std::size_t bits : {1, 4}) {
      const ShrunkSwitches shrunk{{&speed_switches.key_bits, bits}};
      const Result other = propagate(op, circuit, options);
      EXPECT_TRUE(same_bits(keyed.op, other.op));
      EXPECT_NEAR(keyed.error_bound, other.error_bound, 1e-10 * keyed.error_bound);
    }
  }
}

TEST(LargePaths, BinsAndBuckets) {
  expect_reference_with({{&speed_switches.staging_words, 1}, {&speed_switches.bucket_rows, 2}});
  expect_reference_with({{&method_switches.bin_rows, 2}});
}

TEST(LargePaths, Ranks) {
  const ShrunkSwitches shrunk{{&speed_switches.least_chunk_bytes, 16},
                              {&speed_switches.balanced_rows, 1},
                              {&speed_switches.gathered_words, 1},
                              {&method_switches.bin_rows, 4}};
  transport::run_loopback(3, expect_reference_on_tiny_circuits, {.shuffle_seed = 1});
  const ScopedVariable direct("PAULIUM_DIRECT_RANKS", "3");
  transport::run_loopback(4, [](const Comm& comm) {
    expect_reference(central_zz(3), tilted_ising(3, 4), {.threshold = 1e-5, .comm = comm});
  });
}

TEST(LargePaths, Listing) {
  const PauliSum op = Random(0).sum(70, 3, 300, true);
  for (const auto& setting : {ShrunkSwitches::Setting{&speed_switches.sorted_part_rows, 4},
                              {&speed_switches.sparse_listing_words, 1}}) {
    const ShrunkSwitches shrunk{setting};
    std::vector<std::string> labels;
    op.for_each_term([&](const Term& term) { labels.push_back(term.string.dense_label()); });
    EXPECT_EQ(labels.size(), op.size());
    EXPECT_TRUE(std::is_sorted(labels.begin(), labels.end()));
  }
}

TEST(LargePaths, FilesAndOverlapsOnRanks) {
  const ShrunkSwitches shrunk{{&speed_switches.file_task_words, 5},
                              {&speed_switches.exchanged_overlap, 1}};
  Random random(0);
  const PauliSum a = random.sum(5, 3, 200, true);
  const PauliSum b = random.sum(5, 3, 200, false);
  Complex expected;
  const LabelledTerms left = labelled(a, 5);
  for (const auto& [label, value] : labelled(b, 5)) {
    if (left.contains(label)) expected += std::conj(left.at(label)) * value;
  }
  const std::filesystem::path path = testing::TempDir() + "sum-" + std::to_string(getpid());
  transport::run_loopback(2, [&](const Comm& comm) {
    a.distribute(comm).save(path);
    EXPECT_LT(std::abs(load(path, comm).overlap(b.distribute(comm)) - expected), 1e-13);
  });
  EXPECT_TRUE(same_bits(load(path), a));
  std::filesystem::remove(path);
}

TEST(LargePaths, Gradients) {
  const ShrunkSwitches shrunk{{&method_switches.logged_steps, 3},
                              {&method_switches.free_tangents, 1},
                              {&speed_switches.kept_bytes, 1},
                              {&speed_switches.large_term_list, 1},
                              {&speed_switches.bucket_rows, 1}};
  Random random(0);
  const PauliSum op = random.sum(4, 3, 4, false);
  Circuit channels(4);
  channels.kraus(random.kraus(2, 2, 0.3), {0, 1}).kraus(random.kraus(3, 2, 0.3), {3, 2, 1});
  channels.amplitude_damping(0.2, 0).depolarize(0.1, 2);
  const Circuit first = random.circuit(4, 8, 1);
  const auto circuit = [&](double angle) {
    return Circuit(4).ry(angle, 1).rx(0.4, 2) + first + channels + Circuit(4).rxx(0.3, {0, 3});
  };
  const auto value = [&](double angle, const Options& options) {
    double sum = 0;
    for (const auto& [label, c] : reference_propagate(op, circuit(angle), options).terms) {
      if (label.find_first_of("XY") == std::string::npos) sum += c.real();
    }
    return sum;
  };
  const Options options{.threshold = 1e-7, .reorder = false};
  const Gradient found = gradient(op, circuit(0.5), "0", {}, options);
  const double turn = std::acos(0);
  EXPECT_NEAR(found.gradient[0], (value(0.5 + turn, {}) - value(0.5 - turn, {})) / 2, 1e-5);
  EXPECT_GT(std::abs(found.gradient[0]), 1e-3);
  method_switches.stage_steps.size = 1;
  EXPECT_NEAR(gradient(op, circuit(0.5), "0", {}, options).gradient[0], found.gradient[0], 1e-5);
  EXPECT_NEAR(found.value, value(0.5, options), 1e-13);
  EXPECT_NEAR(found.error_bound, reference_propagate(op, circuit(0.5), options).error_bound, 1e-11);
}

}  // namespace paulium::test
