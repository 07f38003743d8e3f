// Under mpiexec: the all-reduce algorithms beside MPI_Allreduce, and how much of an exchange hides
// behind the coset loop.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>

#include "paulium/paulium.hpp"

namespace {

using namespace paulium;
using namespace paulium::transport;

/// The median over rounds of the slowest rank's time.
template <class Body>
double seconds(const Comm& comm, std::size_t repeats, Body body) {
  std::vector<double> rounds(7);
  for (double& time : rounds) {
    barrier(comm);
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t k = 0; k < repeats; ++k) body();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  all_reduce(comm, rounds, Reduction::max);
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2] / static_cast<double>(repeats);
}

void compare_all_reduce(const Comm& comm) {
  std::puts("| Bytes | MPI_Allreduce | direct | ring | hierarchical | default |");
  std::puts("| --- | --- | --- | --- | --- | --- |");
  for (std::size_t count = 1; count <= 1 << 24; count *= 16) {
    std::vector<double> data(count);
    const std::size_t repeats = 1 + (1 << 20) / (count + 1000);
    const double peer = seconds(comm, repeats, [&] {
      MPI_Allreduce(MPI_IN_PLACE, data.data(), static_cast<int>(count), MPI_DOUBLE, MPI_SUM,
                    MPI_COMM_WORLD);
    });
    std::printf("| %zu | %.1f µs |", 8 * count, 1e6 * peer);
    Report report;
    for (const auto algorithm :
         {Algorithm::direct, Algorithm::ring, Algorithm::hierarchical, Algorithm::automatic}) {
      const double ours = seconds(
          comm, repeats, [&] { report = all_reduce(comm, data, Reduction::sum, {algorithm}); });
      std::printf(algorithm == Algorithm::automatic ? " %.2f" : " %.2f |", ours / peer);
    }
    std::printf(" (%s) |\n", std::string(algorithm_name(report.algorithm)).c_str());
  }
}

void compare_bytes(const Comm& comm) {
  std::puts(
      "\n| Bytes for each rank | tree / MPI_Bcast | direct / MPI_Allgather | direct / MPI_Alltoall "
      "|");
  std::puts("| --- | --- | --- | --- |");
  for (std::size_t bytes = 8; bytes <= 1 << 23; bytes *= 1024) {
    std::vector<std::byte> out(bytes * comm.size());
    std::vector<std::byte> in(out.size());
    const Bytes part = Bytes(out).first(bytes);
    const auto ratio = [&](Algorithm own, auto call) {
      const std::size_t repeats = 1 + (1 << 22) / (bytes + 4000);
      const double ours = seconds(comm, repeats, [&] { call(own); });
      return ours / seconds(comm, repeats, [&] { call(Algorithm::native); });
    };
    std::printf("| %zu | %.2f |", bytes,
                ratio(Algorithm::tree, [&](Algorithm by) { broadcast(comm, part, 0, by); }));
    std::printf(" %.2f |",
                ratio(Algorithm::direct, [&](Algorithm by) { all_gather(comm, part, in, by); }));
    std::printf(" %.2f |\n",
                ratio(Algorithm::direct, [&](Algorithm by) { all_to_all(comm, out, in, by); }));
  }
}

void measure_overlap(const Comm& comm) {
  std::vector<int> sites(144);
  std::iota(sites.begin(), sites.end(), 0);
  const Circuit step =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites).rx(0.05, sites);
  const Stats stats =
      propagate("Z77 Z78", step * 21, {.threshold = 1e-6, .threads = 1, .comm = comm}).stats;
  const double stalled = stats.stalled_seconds / comm.size();
  const double hidden =
      1 - static_cast<double>(stats.bytes_awaited) / static_cast<double>(stats.bytes_sent);
  std::printf(
      "\nIsing, L = 12, on %d ranks: %.2f s, %zu MB sent.\n"
      "%.0f%% of those bytes arrived behind the coset loop, before a thread asked for them.\n"
      "A rank waited %.3f s for the rest: %.1f%% of the run.\n",
      comm.size(), stats.seconds, stats.bytes_sent / 1000000, 100 * hidden, stalled,
      100 * stalled / stats.seconds);
}

}  // namespace

int main() {
  const Comm comm = Comm::world();
  if (comm.size() < 2)
    return std::fputs("Run this under mpiexec, on 2 or more ranks.\n", stderr), 2;
  if (comm.rank() > 0 && std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  compare_all_reduce(comm);
  compare_bytes(comm);
  measure_overlap(comm);
}
