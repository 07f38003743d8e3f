#pragma once

#include <functional>

#include "paulium/transport/collectives.hpp"
#include "support/errors.hpp"

namespace paulium::test {

/// Runs `body` on each group under test: loopback groups of 1 to 5 ranks, or MPI's world.
void on_each_group(const std::function<void(const Comm&)>& body);

/// Runs it on a group of two ranks with the usual message limit, if there is one.
void on_a_pair(const std::function<void(const Comm&)>& body);

/// Bytes that depend on all three numbers and on their position.
inline std::vector<std::byte> pattern(std::size_t from, std::size_t to, std::size_t bytes) {
  std::vector<std::byte> data(bytes);
  for (std::size_t k = 0; k < bytes; ++k)
    data[k] = std::byte((from * 31 + to * 7 + bytes + k) % 251);
  return data;
}

}  // namespace paulium::test
