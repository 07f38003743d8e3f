// Runs workloads on the CPU and on the device, compares their bits, and counts the device's work.
// usage: bench_device [--large]
#include <cstdio>
#include <exception>
#include <memory>
#include <numbers>
#include <numeric>
#include <random>
#include <string_view>

#include "device/thrust/terms.hpp"
#include "paulium/paulium.hpp"

namespace {

using namespace paulium;
using engine::device::counts;

struct Workload {
  const char* name;
  PauliSum op;
  Circuit circuit;
  double threshold;
  /// For a real GPU.
  double large_threshold;
};

std::vector<int> sites(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Rotations about random strings, few of which commute.
Circuit scrambler() {
  constexpr std::size_t kQubits = 24;
  std::mt19937 random(0);
  Circuit circuit(kQubits);
  for (int gate = 0; gate < 300; ++gate) {
    std::string label(kQubits, 'I');
    for (int letter = 0; letter < 4; ++letter) label[random() % kQubits] = "XYZ"[random() % 3];
    circuit.pauli_rotation(0.15, label);
  }
  return circuit;
}

std::vector<Workload> workloads() {
  const Circuit ising =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites(144)).rx(0.05, sites(144));
  const Circuit quench =
      Circuit(121).rxx(-0.08, lattices::square(11, 11)).rz(-0.08 * 3.044382, sites(121));
  const Circuit kicked = models::kicked_ising(lattices::heavy_hex(), std::numbers::pi / 4);
  return {
      {"ising", "Z77 Z78", ising * 21, 3e-6, 1e-7},
      {"noisy", "Z77 Z78", (ising + Circuit(144).depolarize(0.002, sites(144))) * 21, 3e-6, 1e-7},
      {"quench", "Z60", quench * 23, 6e-5, 0x1p-18},
      {"kicked", "Z62", kicked * 20, 2e-4, 2e-5},
      {"scrambler", "Z0", scrambler(), 2e-4, 2e-5}};
}

/// Returns whether the device gave the CPU's bits.
bool measure(const Workload& work, double threshold) {
  const Options on_device{.threshold = threshold, .device = Device::cuda};
  std::construct_at(&counts)->in_kernels = true;
  const Result counted = propagate(work.op, work.circuit, on_device);
  const auto stages = static_cast<double>(counted.stats.device_stages);
  const auto terms = static_cast<double>(counts.terms);
  std::printf("| %s | %zu | %.0f of %zu | %.0f | %.0f | %.0f | %.1f | %.0f | %.1f ", work.name,
              counted.stats.peak_terms, stages, counted.stats.stages, counts.rounds / stages,
              counts.launches / stages, counts.waits / stages, counts.lookups / terms,
              counts.bytes / terms, counts.bytes_copied / terms);
  counts.in_kernels = false;
  const Result expected = propagate(work.op, work.circuit, {.threshold = threshold});
  const Expectation value = expectation(work.op, work.circuit, "0", on_device);
  const Expectation on_cpu = expectation(work.op, work.circuit, "0", {.threshold = threshold});
  const bool same =
      stages > 0 && digest(counted.op) == digest(expected.op) && value.value == on_cpu.value;
  std::printf("| %.3g | %.3g | %s |\n", on_cpu.stats.seconds, value.stats.seconds,
              same ? "same" : "DIFFER");
  std::fflush(stdout);
  return same;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const bool large = argc == 2 && std::string_view(argv[1]) == "--large";
    if (argc > 1 && !large) throw std::invalid_argument("usage: bench_device [--large]");
    std::puts(
        "Rounds, launches and waits are for each stage of `propagate`. Lookups and bytes are for "
        "each term and stage.\nSeconds are those of `expectation`.\n\n"
        "| Workload | Peak terms | Stages on the device | Rounds | Launches | Waits | Lookups | "
        "Bytes on the device | To and from the host | CPU seconds | Device seconds | Bits |\n"
        "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    bool same = true;
    for (const Workload& work : workloads())
      same &= measure(work, large ? work.large_threshold : work.threshold);
    return same ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
