#include "runtime/threads.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "paulium/transport/host.hpp"

namespace paulium {
namespace {

constexpr int kMaxThreads = 1024;
/// Under `max_memory`, there are only as many threads as can each have this much.
constexpr std::size_t kBudgetPerThread = 8'000'000;
constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;

/// TBB's threads that have worked for us. They last as long as the process.
std::atomic<int> helpers_running{0};

void count_this_helper() {
  thread_local bool counted = false;
  if (!std::exchange(counted, true)) ++helpers_running;
}

int allowed_by_program() {
  return static_cast<int>(
      std::min<std::size_t>(tbb::global_control::active_value(kParallelism), kMaxThreads));
}

}  // namespace

int thread_count(const Options& options) { return engine::Threads(options).count(); }

namespace engine {

std::optional<int> requested_threads(const Options& options) {
  const char* text = std::getenv("PAULIUM_THREADS");
  if (!options.threads && (text == nullptr || *text == '\0')) return std::nullopt;
  int threads = options.threads.value_or(0);
  if (!options.threads) {
    const char* end = text + std::strlen(text);
    if (std::from_chars(text, end, threads).ptr != end) threads = 0;
  }
  if (threads < 1 || threads > kMaxThreads) {
    throw BadArgument(options.threads ? "threads" : "PAULIUM_THREADS",
                      " must be a whole number from 1 to " + std::to_string(kMaxThreads));
  }
  return threads;
}

/// It lifts TBB's default limit where it must. A limit that the program has set with
/// tbb::global_control still wins, because the lowest one counts.
struct Threads::Arena {
  explicit Arena(int threads) {
    if (threads > allowed_by_program()) allowance.emplace(kParallelism, threads);
    arena.initialize(std::min(threads, allowed_by_program()));
  }

  std::optional<tbb::global_control> allowance;
  tbb::task_arena arena;
};

Threads::Threads(const Options& options) {
  const int callers = std::min(tbb::this_task_arena::max_concurrency(), allowed_by_program());
  const std::size_t wanted =
      requested_threads(options).value_or(std::min(options.comm.cores(), callers));
  count_ =
      static_cast<int>(std::min(wanted, options.max_memory.value_or(SIZE_MAX) / kBudgetPerThread));
  if (count_ <= 1) return;
  // TBB starts a thread for each place in an arena, and ends the process if one cannot start.
  const int startable =
      1 + transport::startable_threads(std::max(count_, callers) - 1, helpers_running);
  if (count_ <= callers && callers <= startable) return;
  arena_ = std::make_unique<Arena>(std::min(count_, startable));
  count_ = arena_->arena.max_concurrency();
}

Threads::~Threads() = default;

void Threads::run(std::size_t workers, const std::function<void(std::size_t)>& work) {
  if (workers <= 1) return work(0);
  const auto caller = std::this_thread::get_id();
  const auto side_by_side = [&] {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (std::size_t worker = 1; worker < workers; ++worker) {
        group.run([&, worker] {
          if (std::this_thread::get_id() != caller) count_this_helper();
          work(worker);
        });
      }
      work(0);
      group.wait();
    });
  };
  if (!arena_) return side_by_side();
  arena_->arena.execute(side_by_side);
}

}  // namespace engine
}  // namespace paulium
