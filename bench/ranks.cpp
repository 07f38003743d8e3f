// Runs the Ising benchmark on loopback ranks, and prints what the busiest rank sent as JSON.
// usage: bench_ranks RANKS STEPS
#include <algorithm>
#include <iostream>
#include <numeric>
#include <string>

#include "paulium/paulium.hpp"
#include "paulium/transport/loopback.hpp"

namespace {

using namespace paulium;

struct Traffic {
  std::size_t messages = 0;
  std::vector<bool> peers;
};

void measure(int ranks, std::size_t steps) {
  std::vector<int> sites(144);
  std::iota(sites.begin(), sites.end(), 0);
  const Circuit circuit =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites).rx(0.05, sites) * steps;
  // For each rank: the stage under way, and the last that has ended.
  std::vector<std::array<Traffic, 2>> traffic(ranks);
  std::size_t terms = 0;
  std::size_t terms_read = 0;
  Stats stats;
  const auto observer = [&](const transport::LoopbackCall& call) {
    if (call.kind != transport::LoopbackCall::Kind::send) return;
    Traffic& now = traffic[call.rank][0];
    ++now.messages;
    now.peers.resize(ranks);
    now.peers[call.peer] = true;
  };
  transport::run_loopback(ranks,
                          [&](const Comm& comm) {
                            Options options{.threshold = 1e-6, .threads = 1, .comm = comm};
                            options.progress = [&](const Progress& progress) {
                              traffic[comm.rank()][1] = std::exchange(traffic[comm.rank()][0], {});
                              if (comm.rank() == 0 && progress.done < progress.total)
                                terms_read += terms = progress.terms;
                            };
                            const Result result = propagate("Z77 Z78", circuit, options);
                            if (comm.rank() == 0) stats = result.stats;
                          },
                          {.ranks_per_host = 8, .observer = observer});

  std::size_t messages = 0;
  std::ptrdiff_t peers = 0;
  for (const auto& [after, last] : traffic) {
    messages = std::max(messages, last.messages);
    peers = std::max(peers, std::count(last.peers.begin(), last.peers.end(), true));
  }
  std::cout << R"({"terms": )" << terms << R"(, "bytes_per_term": )"
            << static_cast<double>(stats.bytes_sent) / static_cast<double>(terms_read)
            << R"(, "messages": )" << messages << R"(, "peers": )" << peers << R"(, "imbalance": )"
            << stats.imbalance << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: bench_ranks RANKS STEPS");
    measure(std::stoi(argv[1]), std::stoul(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
