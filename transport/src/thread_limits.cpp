// How many threads the system will let this process start.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>

#include "paulium/transport/host.hpp"

namespace paulium::transport {
namespace {

/// A stack, and the heap that the C library reserves for each thread.
constexpr double kAddressesPerThread = 72 << 20;

/// Threads may take half of the address space that is left, and half of the whole.
int within_address_space(int wanted, int running) {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return wanted;
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const auto whole = static_cast<double>(limit.rlim_cur);
  const double left = whole - pages * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double fit =
      std::min(running + left / 2 / kAddressesPerThread, whole / 2 / kAddressesPerThread);
  return static_cast<int>(std::min<double>(wanted, std::max<double>(running, fit)));
}

/// Starts up to `count` threads at once, and returns how many it could.
int try_threads(int count) {
  std::mutex gate;
  std::vector<std::thread> threads;
  threads.reserve(count);
  std::unique_lock closed(gate);
  try {
    while (std::ssize(threads) < count) threads.emplace_back([&] { std::lock_guard pass(gate); });
  } catch (const std::system_error&) {
  }
  closed.unlock();
  for (std::thread& thread : threads) thread.join();
  return static_cast<int>(threads.size());
}

/// Limits on processes count other programs' threads too, so only a trial can tell.
int within_process_limits(int wanted, int running) {
  static std::mutex mutex;
  static int proven = 0;
  static int most = std::numeric_limits<int>::max();
  const std::lock_guard lock(mutex);
  proven = std::max(proven, running);
  if (std::min(wanted, most) > proven) {
    const int started = running + try_threads(wanted - running);
    // At the limit, half is left for the rest of the program.
    if (started < wanted) most = std::max(proven, (running + started) / 2);
    proven = std::min(wanted, most);
  }
  return std::min(wanted, proven);
}

}  // namespace

int startable_threads(int wanted, int running) {
  if (wanted <= running) return wanted;
  return within_process_limits(within_address_space(wanted, running), running);
}

}  // namespace paulium::transport
