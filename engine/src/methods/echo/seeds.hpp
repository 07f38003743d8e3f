// What the calls that sample have in common.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "methods/calls.hpp"

namespace paulium::engine {

/// What one seed gives for a ratio.
struct Quotient {
  Complex above;
  double below = 1;
};

struct Pooled {
  Complex value;
  double standard_error = 0;
};

/// The ratio of the sums over the seeds. `exact` says that no seed had anything to sample.
Pooled pooled(std::span<const Quotient> seeds, bool exact);

/// Throws std::invalid_argument for arguments that no such call takes.
void check_sampled_call(const char* call, const PauliSum& op, std::size_t seeds,
                        const Options& options);

/// For the run with this number, from 0.
Options with_seed(Options options, std::size_t number);

/// For each of the `problems`, the results of `run(problem, options)` for the seeds. A run that has
/// changed no term is the same for every seed, so one whose `bound` is 0 stays alone.
template <class RunOne, class Bound>
auto run_seeds(const Sequence& sequence, const Comm& comm, std::size_t problems, std::size_t seeds,
               RunOne run, Bound bound) {
  auto firsts = sequence.run_each(
      problems, comm, [&](std::size_t k, const Options& own) { return run(k, with_seed(own, 0)); });
  std::vector<std::pair<std::size_t, std::size_t>> others;
  std::vector<decltype(firsts)> all(problems);
  for (std::size_t k = 0; k < problems; ++k) {
    for (std::size_t seed = 1; seed < seeds && bound(firsts[k]) > 0; ++seed)
      others.emplace_back(k, seed);
    all[k].push_back(std::move(firsts[k]));
  }
  auto rest = sequence.run_each(others.size(), comm, [&](std::size_t k, const Options& own) {
    return run(others[k].first, with_seed(own, others[k].second));
  });
  for (std::size_t k = 0; k < rest.size(); ++k) all[others[k].first].push_back(std::move(rest[k]));
  return all;
}

}  // namespace paulium::engine
