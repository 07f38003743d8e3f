// How long a stage may be. These are pure functions of counts over all ranks.
#pragma once

#include <cstddef>

#include "rules/truncation.hpp"
#include "runtime/bin_sizes.hpp"

namespace paulium::engine {

/// How many steps the planner may look ahead for about this many terms. A stage may have to be cut
/// short, so planning it must not cost much more than running a few of its steps.
std::size_t horizon_for(std::size_t terms);

/// Whether the bins were made for a much smaller sum.
bool are_crowded(const BinSizes& sizes, std::size_t binned_for);

/// Whether one coset holds so much of the sum that threads could not share the work.
bool has_giant_coset(const BinSizes& sizes, std::size_t binned_for);

/// Whether a bin is larger than a rank's share of the sum, or exceeds the mean by more than `room`.
bool has_overfull_bin(const BinSizes& sizes, std::size_t ranks, std::size_t room);

/// The excess past which a bin would keep the other threads waiting for longer than a split takes.
std::size_t room_for_thread(std::size_t terms, std::size_t threads);

/// The most terms that a stage may be able to make of this many, under the cuts between stages.
std::size_t growth_limit(const Truncation& truncation, std::size_t terms);

}  // namespace paulium::engine
