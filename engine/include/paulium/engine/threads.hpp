// Sharing a rank's threads between calls, and seeing how calls use them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "paulium/engine/options.hpp"

namespace paulium {

/// Runs `call(k)` for each k below `count`, several at once. The library's calls within them share
/// the threads that `options` ask for, and only one at a time grows large. The first exception
/// ends them all, and is rethrown.
///
/// They go in turn on the calling thread if the options have ranks, a checkpoint, a rule or
/// `max_memory`.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& call,
                  const Options& options = {});

/// Runs `calls`, and returns how the library spent processor time in them, as CSV. See
/// docs/benchmarks.md for the columns.
std::string traced(const std::function<void()>& calls);

}  // namespace paulium
