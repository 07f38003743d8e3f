// ThreadSanitizer cannot see how oneTBB's library orders its tasks, and would report races that are
// none. So under it, this takes the place of engine/src/runtime/threads.cpp.
#include <thread>
#include <vector>

#include "runtime/threads.hpp"

namespace paulium::engine {

std::optional<int> requested_threads(const Options& options) { return options.threads; }

struct Threads::Arena {};

Threads::Threads(const Options& options) : count_(options.threads.value_or(2)) {}
Threads::~Threads() = default;

void Threads::run(std::size_t workers, const std::function<void(std::size_t)>& work) {
  std::vector<std::thread> others;
  for (std::size_t worker = 1; worker < workers; ++worker) others.emplace_back(work, worker);
  work(0);
  for (std::thread& other : others) other.join();
}

}  // namespace paulium::engine
