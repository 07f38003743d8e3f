#include "runtime/run.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "kernels/kernels.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"

namespace paulium {
namespace {

constexpr double kHookInterval = 0.05;
constexpr int kMaxThreads = 1024;
constexpr std::size_t kLeastBudget = 16'000'000;
/// Under `max_memory`, there are only as many threads as can each have this much.
constexpr std::size_t kBudgetPerThread = 8'000'000;

thread_local InterruptHook* current_hook = nullptr;
std::atomic<int> active_runs{0};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<int> requested_threads(const Options& options) {
  const char* text = std::getenv("PAULIUM_THREADS");
  if (!options.threads && (text == nullptr || *text == '\0')) return std::nullopt;
  int threads = options.threads.value_or(0);
  if (!options.threads) {
    const char* end = text + std::strlen(text);
    if (std::from_chars(text, end, threads).ptr != end) threads = 0;
  }
  if (threads < 1 || threads > kMaxThreads) {
    throw std::invalid_argument(std::string(options.threads ? "threads" : "PAULIUM_THREADS") +
                                " must be a whole number from 1 to " + std::to_string(kMaxThreads));
  }
  return threads;
}

void check_options(const Options& options) {
  if (!std::isfinite(options.threshold) || options.threshold < 0) {
    throw std::invalid_argument("threshold must be a finite number, 0 or more, and not NaN");
  }
  if (options.max_memory && *options.max_memory < kLeastBudget) {
    throw std::invalid_argument("max_memory must be at least 16 MB");
  }
  for (const double seconds : {options.checkpoint_every, options.max_seconds.value_or(0)}) {
    if (!std::isfinite(seconds) || seconds < 0) {
      throw std::invalid_argument(
          "checkpoint_every and max_seconds must be finite numbers, 0 or more, and not NaN");
    }
  }
  if (options.max_seconds && options.checkpoint.empty()) {
    throw std::invalid_argument("max_seconds needs checkpoint, the folder to save in");
  }
}

/// Unwinds a task after another has failed.
struct Cancelled : std::exception {};

}  // namespace

InterruptHook::InterruptHook(std::function<void()> check)
    : check_(std::move(check)),
      outer_(std::exchange(current_hook, this)),
      due_(now() + kHookInterval) {}

InterruptHook::~InterruptHook() { current_hook = outer_; }

void InterruptHook::poll() {
  if (current_hook == nullptr || now() < current_hook->due_) return;
  current_hook->check_();
  current_hook->due_ = now() + kHookInterval;
}

int thread_count(const Options& options) {
  const std::size_t wanted = requested_threads(options).value_or(
      std::min(options.comm.cores(), tbb::this_task_arena::max_concurrency()));
  return static_cast<int>(
      std::min(wanted, options.max_memory.value_or(SIZE_MAX) / kBudgetPerThread));
}

namespace engine {

/// For a request of more threads than the caller's arena has. A limit that the program has set
/// with tbb::global_control still wins, because the lowest one counts.
struct Run::Arena {
  static constexpr auto kLimit = tbb::global_control::max_allowed_parallelism;

  explicit Arena(int threads)
      : allowance(kLimit, threads),
        arena(std::min(threads, static_cast<int>(tbb::global_control::active_value(kLimit)))) {}

  tbb::global_control allowance;
  tbb::task_arena arena;
};

Run::Run(Options options, Comm comm) : options_(std::move(options)), kernels_(select_kernels()) {
  options_.comm = std::move(comm);
  check_options(options_);
  stats.threads = thread_count(options_);
  if (stats.threads > 1 && stats.threads > tbb::this_task_arena::max_concurrency()) {
    arena_ = std::make_unique<Arena>(stats.threads);
    stats.threads = arena_->arena.max_concurrency();
  }
  stats.simd = kernels_.name;
  stats.ranks = options_.comm.size();
  ++active_runs;
}

Run::~Run() {
  if (--active_runs == 0) trim_pool();
}

bool any_run_is_active() { return active_runs > 0; }

double Run::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Run::poll() {
  if (cancelled_) throw Cancelled();
  if (options_.stop_token.stop_requested()) throw Interrupted("stopped on request");
  InterruptHook::poll();
}

void Run::parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task) {
  std::atomic<std::size_t> next{0};
  std::exception_ptr first_error;
  // A task is never taken and then skipped: in an exchange, others may wait for it to finish.
  const auto work = [&](std::size_t worker) {
    try {
      for (std::size_t k = 0; poll(), (k = next++) < count;) task(worker, k);
    } catch (...) {
      if (!cancelled_.exchange(true)) first_error = std::current_exception();
    }
  };
  const std::size_t workers = std::min(threads(), count);
  // The calling thread is worker 0, so it can finish alone and its interrupt hook keeps running.
  const auto work_together = [&] {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (std::size_t worker = 1; worker < workers; ++worker) {
        group.run([&work, worker] { work(worker); });
      }
      work(0);
      group.wait();
    });
  };
  if (workers <= 1) {
    work(0);
  } else if (arena_) {
    arena_->arena.execute(work_together);
  } else {
    work_together();
  }
  cancelled_ = false;
  if (first_error) std::rethrow_exception(first_error);
}

void Run::report(std::size_t done, std::size_t total, std::size_t terms) const {
  if (options_.progress) options_.progress({done, total, terms, seconds()});
}

Stats Run::final_stats() const {
  std::array<double, 5> sums{static_cast<double>(stats.bytes_sent), stats.stalled_seconds,
                             stats.memory_limited ? 1.0 : 0.0,
                             static_cast<double>(stats.bytes_awaited),
                             static_cast<double>(stats.messages_sent)};
  transport::all_reduce(comm(), sums, transport::Reduction::sum);
  Stats all = stats;
  all.bytes_sent = static_cast<std::size_t>(sums[0]);
  all.stalled_seconds = sums[1];
  all.memory_limited = sums[2] > 0;
  all.bytes_awaited = static_cast<std::size_t>(sums[3]);
  all.messages_sent = static_cast<std::size_t>(sums[4]);
  all.seconds = seconds();
  return all;
}

}  // namespace engine
}  // namespace paulium
