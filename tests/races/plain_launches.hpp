// Under ThreadSanitizer, the device's source starts with this. Its kernels then run on plain
// threads that take turns index by index, as a GPU's do. The tests keep oneTBB to the calling
// thread.
#pragma once

#include <thrust/system/tbb/execution_policy.h>

#include <thread>
#include <type_traits>

namespace paulium::engine::device {

/// Thrust finds it by the kernel's namespace.
template <class Indices, class Count, class Kernel>
Indices for_each_n(std::remove_const_t<decltype(thrust::tbb::par)>& /*policy*/, Indices first,
                   Count count, Kernel kernel) {
  const auto run_half = [&](Count start) {
    for (Count k = start; k < count; k += 2) kernel(first[k]);
  };
  const std::jthread other(run_half, 1);
  run_half(0);
  return first + count;
}

}  // namespace paulium::engine::device
