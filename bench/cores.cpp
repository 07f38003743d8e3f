// Traces the Ising benchmark on loopback ranks. Prints each rank's trace, and a blank line after
// it. usage: bench_cores RANKS THREADS THRESHOLD
#include <iostream>
#include <numeric>
#include <string>

#include <oneapi/tbb/global_control.h>

#include "paulium/paulium.hpp"
#include "paulium/transport/loopback.hpp"

namespace {

using namespace paulium;

void trace(int ranks, int threads, double threshold) {
  const tbb::global_control all(tbb::global_control::max_allowed_parallelism,
                                static_cast<std::size_t>(ranks) * threads);
  std::vector<int> sites(144);
  std::iota(sites.begin(), sites.end(), 0);
  const Circuit circuit =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites).rx(0.05, sites) * 21;
  std::vector<std::string> traces(ranks);
  transport::run_loopback(ranks, [&](const Comm& comm) {
    const Options options{.threshold = threshold, .threads = threads, .comm = comm};
    // This starts the threads, and makes a virtual machine fetch the memory from its host.
    propagate("Z77 Z78", circuit, options);
    comm.check_others();
    Result result;
    traces[comm.rank()] = traced([&] { result = propagate("Z77 Z78", circuit, options); });
    comm.check_others();
  });
  for (const std::string& text : traces) std::cout << text << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: bench_cores RANKS THREADS THRESHOLD");
    trace(std::stoi(argv[1]), std::stoi(argv[2]), std::stod(argv[3]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
