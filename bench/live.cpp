// The Ising workload from C++: in one call, fed to a Propagator gate by gate, and with a value read
// after every gate.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>

#include "paulium/paulium.hpp"

namespace {

using namespace paulium;

template <class Body>
double seconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void measure() {
  std::vector<int> all(144);
  std::iota(all.begin(), all.end(), 0);
  const Circuit circuit =
      Circuit(144).rzz(0.075, lattices::square(12, 12)).rz(0.05, all).rx(0.05, all) * 21;
  const Options options{.threshold = 1e-6};
  const auto feed = [&](bool reads) {
    Propagator live("Z77 Z78", options);
    for (std::size_t k = circuit.size(); k-- > 0;) {
      live.apply(circuit.gates()[k]);
      if (reads) live.expectation();
    }
    live.size();
  };
  double once = INFINITY;
  double fed = INFINITY;
  for (int round = 0; round < 5; ++round) {
    once = std::min(once, seconds_of([&] { propagate("Z77 Z78", circuit, options); }));
    fed = std::min(fed, seconds_of([&] { feed(false); }));
  }
  std::printf("C++: one call %.3g s, fed gate by gate %.3g s, a value after each %.3g s\n", once,
              fed, seconds_of([&] { feed(true); }));
}

}  // namespace

int main() {
  try {
    measure();
  } catch (const std::exception& error) {
    return std::fprintf(stderr, "%s\n", error.what()), 1;
  }
}
