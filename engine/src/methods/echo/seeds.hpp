// What the calls that sample have in common.
#pragma once

#include <cstddef>
#include <span>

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

}  // namespace paulium::engine
