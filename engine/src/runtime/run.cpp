#include "runtime/run.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>
#include <stdexcept>
#include <string>

#include "kernels/kernels.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/trace.hpp"
#include "storage/block_pool.hpp"

namespace paulium {
namespace {

constexpr std::size_t kLeastBudget = 16'000'000;
constexpr double kQuietSeconds = 0.5;

std::atomic<int> active_runs{0};

Options checked(Options options, Comm comm) {
  if (!std::isfinite(options.threshold) || options.threshold < 0) {
    throw BadArgument("threshold", " must be a finite number, 0 or more, and not NaN");
  }
  if (!(options.weight_decay > 0 && options.weight_decay <= 1)) {
    throw BadArgument("weight_decay", " must be above 0 and at most 1");
  }
  if (options.max_error && !(std::isfinite(*options.max_error) && *options.max_error >= 0)) {
    throw BadArgument("max_error", " must be a finite number, 0 or more, and not NaN");
  }
  if (options.sample && (options.max_terms || options.max_error)) {
    throw BadArgument(
        "sample",
        " cannot go with max_terms or max_error, which would drop its survivors. "
        "It keeps at most about (norm / threshold)² terms: choose the threshold by that");
  }
  if (options.max_memory && *options.max_memory < kLeastBudget) {
    throw BadArgument("max_memory", " must be at least 16 MB");
  }
  for (const auto& [name, seconds] : {std::pair("checkpoint_every", options.checkpoint_every),
                                      std::pair("max_seconds", options.max_seconds.value_or(0))}) {
    if (!std::isfinite(seconds) || seconds < 0)
      throw BadArgument(name, " must be a finite number, 0 or more, and not NaN");
  }
  if (options.rule && !options.checkpoint.empty() && options.rule_name.empty()) {
    throw BadArgument("rule_name",
                      " is needed when a rule meets a checkpoint. A run resumes what a rule of the "
                      "same name has saved, so change the name whenever the rule changes");
  }
  options.comm = std::move(comm);
  return options;
}

}  // namespace

namespace engine {

Run::Run(Options options, Comm comm)
    : memory(options.max_memory),
      options_(checked(std::move(options), std::move(comm))),
      kernels_(select_kernels()) {
  if (shared_ != nullptr) {
    const auto most = static_cast<int>(shared_->threads());
    stats.threads = std::min(requested_threads(options_).value_or(most), most);
  } else {
    stats.threads = threads_.emplace(options_).count();
  }
  stats.simd = kernels_.name;
  stats.ranks = options_.comm.size();
  if (!options_.spill.empty())
    spill_.emplace(options_.spill, options_.max_memory.value(), threads());
  ++active_runs;
}

Run::~Run() {
  // Each thread leaves its open blocks, scattered over pages that are slow to give back.
  constexpr std::size_t kIdleBytesPerThread = std::size_t{4} << 20;
  if (--active_runs == 0) trim_pool(std::max(kIdlePoolBytes, kIdleBytesPerThread * threads()));
}

SaveReason Run::own_save_reason() const {
  if (options_.checkpoint_token.stop_requested() ||
      (options_.max_seconds && seconds() >= *options_.max_seconds))
    return SaveReason::stop;
  return seconds() - saved_at >= options_.checkpoint_every ? SaveReason::save : SaveReason::none;
}

bool any_run_is_active() { return active_runs > 0; }

double Run::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Run::poll() {
  if (cancelled_) throw Cancelled();
  if (options_.stop_token.stop_requested()) throw Interrupted("stopped on request");
  if (shared_ != nullptr) shared_->poll();
  memory.check();
  if (options_.progress && comm().size() == 1 && std::this_thread::get_id() == caller_)
    report_again();
  InterruptHook::poll();
}

std::size_t Run::most_threads() {
  if (most_threads_ == 0)
    most_threads_ = transport::reduced(comm(), stats.threads, transport::Reduction::max);
  return most_threads_;
}

void Run::on_threads(std::size_t workers, const std::function<void(std::size_t)>& work) {
  threads_ ? threads_->run(workers, work) : shared_->run(workers, work);
}

void Run::clean_up(std::size_t count, const std::function<void(std::size_t)>& task) noexcept {
  const TracedPass traced;
  std::atomic<std::size_t> next{0};
  const auto work = [&](std::size_t /*worker*/) {
    for (std::size_t k = 0; (k = next++) < count;) {
      const TracedWork timed(traced, k);
      task(k);
    }
  };
  try {
    on_threads(std::min(threads(), count), std::ref(work));
  } catch (const std::bad_alloc&) {
    work(0);
  }
}

void Run::parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task) {
  const TracedPass traced;
  std::atomic<std::size_t> next{0};
  std::atomic<int> busy{0};
  std::exception_ptr first_error;
  const auto catching = [&](auto body) {
    try {
      body();
    } catch (...) {
      if (!cancelled_.exchange(true)) first_error = std::current_exception();
    }
  };
  // A task is never taken and then skipped: in an exchange, others may wait for it to finish.
  const auto work = [&](std::size_t worker) {
    const StandardArithmetic arithmetic;
    ++busy;
    catching([&] {
      for (std::size_t k = 0; poll(), (k = next++) < count;) {
        const TracedWork timed(traced, k);
        task(worker, k);
      }
    });
    --busy;
    // Only the calling thread sees an interrupt, so it keeps looking while another has a long task.
    if (worker == 0 && busy > 0) catching([&] { wait_until([&] { return poll(), busy == 0; }); });
  };
  on_threads(std::min(threads(), count), std::ref(work));
  cancelled_ = false;
  if (first_error) std::rethrow_exception(first_error);
}

void Run::report(std::size_t done, std::size_t total, std::size_t terms) {
  reported_ = {done, total, terms, seconds()};
  const auto call = [&] { options_.progress(reported_); };
  if (options_.progress)
    shared_ != nullptr ? shared_->mailbox().report(call) : comm().call_back(call);
  // The function's own time is no silence.
  reported_.seconds = seconds();
}

void Run::report_again() {
  if (reported_.total == 0 || (comm().size() == 1 && !options_.progress)) return;
  // All ranks call back alike, because the function may make collective calls.
  const double quiet =
      transport::reduced(comm(), seconds() - reported_.seconds, transport::Reduction::max);
  if (quiet >= kQuietSeconds) report(reported_.done, reported_.total, reported_.terms);
}

void Run::end_if_only_checking() const {
  if (!options_.check_only) return;
  comm().check_others();
  throw Checked();
}

Stats Run::final_stats() const {
  std::array<double, 6> sums{static_cast<double>(stats.bytes_sent),
                             stats.stalled_seconds,
                             stats.memory_limited ? 1.0 : 0.0,
                             static_cast<double>(stats.bytes_awaited),
                             static_cast<double>(stats.messages_sent),
                             static_cast<double>(spill_ ? spill_->bytes_written() : 0)};
  transport::all_reduce(comm(), sums, transport::Reduction::sum);
  Stats all = stats;
  all.bytes_sent = static_cast<std::size_t>(sums[0]);
  all.stalled_seconds = sums[1];
  all.memory_limited = sums[2] > 0;
  all.bytes_awaited = static_cast<std::size_t>(sums[3]);
  all.messages_sent = static_cast<std::size_t>(sums[4]);
  all.bytes_spilled = static_cast<std::size_t>(sums[5]);
  if (options_.device != Device::cpu)
    all.device_stages = transport::reduced(comm(), stats.device_stages, transport::Reduction::max);
  all.seconds = seconds();
  return all;
}

}  // namespace engine
}  // namespace paulium
