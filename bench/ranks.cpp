// Runs one step of the Ising benchmark on loopback ranks, and prints its traffic as JSON.
// usage: bench_ranks RANKS STEPS_BEFORE THRESHOLD
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <string>

#include "paulium/paulium.hpp"
#include "paulium/transport/loopback.hpp"

namespace {

using namespace paulium;

void measure(int ranks, std::size_t steps, double threshold) {
  std::vector<int> sites(144);
  std::iota(sites.begin(), sites.end(), 0);
  const Circuit step =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, sites).rx(0.05, sites);
  const PauliSum op = propagate("Z77 Z78", step * steps, {.threshold = threshold}).op;
  // Each rank reads its share, where it would otherwise scan the whole sum.
  const auto file =
      std::filesystem::temp_directory_path() / ("paulium-ranks-" + std::to_string(getpid()));
  op.save(file);
  double terms_read = 0;
  Stats stats;
  std::vector<std::size_t> shares(ranks);
  Complex value;
  const auto body = [&](const Comm& comm) {
    Options options{.threshold = threshold, .threads = 1, .comm = comm};
    options.progress = [&](const Progress& progress) {
      if (comm.rank() > 0 || progress.done == progress.total) return;
      terms_read += static_cast<double>(progress.terms);
    };
    const Result result = propagate(load(file, comm), step, options);
    shares[comm.rank()] = result.op.local_size();
    const Complex found = result.op.expectation("0");
    if (comm.rank() > 0) return;
    stats = result.stats;
    value = found;
  };
  transport::run_loopback(ranks, body, {.ranks_per_host = 8});
  std::filesystem::remove(file);
  const PauliSum alone = propagate(op, step, {.threshold = threshold}).op;
  const auto terms = static_cast<double>(alone.size());
  const bool same =
      std::reduce(shares.begin(), shares.end()) == alone.size() && value == alone.expectation("0");
  std::cout << R"({"terms": )" << alone.size() << R"(, "bytes_per_term": )"
            << static_cast<double>(stats.bytes_sent) / terms_read << R"(, "messages": )"
            << stats.messages_sent / stats.stages / ranks << R"(, "stages": )" << stats.stages
            << R"(, "in_stages": )" << std::max(stats.worst_imbalance, stats.imbalance)
            << R"(, "at_end": )"
            << static_cast<double>(*std::max_element(shares.begin(), shares.end())) * ranks / terms
            << R"(, "same": )" << same << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: bench_ranks RANKS STEPS_BEFORE THRESHOLD");
    measure(std::stoi(argv[1]), std::stoul(argv[2]), std::stod(argv[3]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
