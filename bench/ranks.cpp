// Runs one step of the Ising benchmark on loopback ranks, and prints its traffic as JSON.
// usage: bench_ranks RANKS STEPS_BEFORE
#include <iostream>
#include <numeric>
#include <string>

#include "paulium/paulium.hpp"
#include "paulium/transport/loopback.hpp"

namespace {

using namespace paulium;

void measure(int ranks, std::size_t steps) {
  std::vector<int> sites(144);
  std::iota(sites.begin(), sites.end(), 0);
  const Circuit step =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites).rx(0.05, sites);
  const PauliSum op = propagate("Z77 Z78", step * steps, {.threshold = 1e-6}).op;
  double terms_read = 0;
  Stats stats;
  const auto body = [&](const Comm& comm) {
    Options options{.threshold = 1e-6, .threads = 1, .comm = comm};
    options.progress = [&](const Progress& progress) {
      if (comm.rank() > 0 || progress.done == progress.total) return;
      terms_read += static_cast<double>(progress.terms);
    };
    const Result result = propagate(op, step, options);
    if (comm.rank() == 0) stats = result.stats;
  };
  transport::run_loopback(ranks, body, {.ranks_per_host = 8});
  std::cout << R"({"terms": )" << op.size() << R"(, "bytes_per_term": )"
            << static_cast<double>(stats.bytes_sent) / terms_read << R"(, "messages": )"
            << stats.messages_sent / stats.stages / ranks << R"(, "imbalance": )" << stats.imbalance
            << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: bench_ranks RANKS STEPS_BEFORE");
    measure(std::stoi(argv[1]), std::stoul(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
