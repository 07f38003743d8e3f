#include "paulium/transport/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>
#endif

#include "paulium/transport/launch.hpp"

namespace paulium::transport {
namespace {

namespace fs = std::filesystem;

/// The number that follows `key` in a file, or its `skip`-th word if there is no key.
std::optional<double> read_number(const fs::path& file, const std::string& key = {}, int skip = 0) {
  std::ifstream in(file);
  std::string word;
  while (!key.empty() && in >> word && word != key) {
  }
  while (skip-- > 0) in >> word;
  double value = 0;
  return in >> value ? std::optional(value) : std::nullopt;
}

/// This process's cgroup folders for a controller, with all their parents: any may set a limit.
std::vector<fs::path> cgroup_folders(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream in("/proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    const std::string names = line.substr(first, second - first);
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    folders.push_back(fs::path("/sys/fs/cgroup") / names);
    for (const auto& part : fs::path(line.substr(second + 1)).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

/// How many CPUs the job may use on this host, however its launcher bound this rank.
std::size_t cpus_of_job() {
  std::size_t count = allowed_cpus().size();
#ifdef __linux__
  // A thread that asks for every CPU gets those of its cgroup.
  std::thread([&] {
    cpu_set_t every;
    std::memset(&every, 0xFF, sizeof every);
    if (sched_setaffinity(0, sizeof every, &every) == 0) count = allowed_cpus().size();
  }).join();
#endif
  return count;
}

}  // namespace

std::vector<int> allowed_cpus() {
  std::vector<int> cpus;
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
    }
    return cpus;
  }
#endif
  cpus.resize(std::max(1U, std::thread::hardware_concurrency()));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

unsigned memory_node() {
  unsigned node = 0;
#ifdef __linux__
  syscall(SYS_getcpu, nullptr, &node, nullptr);
#endif
  return node;
}

double cpu_quota() {
  double cores = std::numeric_limits<double>::infinity();
  const auto limit = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period && *quota > 0) cores = std::min(cores, *quota / *period);
  };
  for (const auto& folder : cgroup_folders("cpu")) {
    limit(read_number(folder / "cpu.max"), read_number(folder / "cpu.max", {}, 1));
    limit(read_number(folder / "cpu.cfs_quota_us"), read_number(folder / "cpu.cfs_period_us"));
  }
  return cores;
}

int share_of_cores(const std::vector<int>& mine, const std::vector<std::vector<int>>& on_host,
                   double quota) {
  std::map<int, int> users;
  for (const auto& cpus : on_host) {
    for (const int cpu : cpus) ++users[cpu];
  }
  double share = 0;
  for (const int cpu : mine) share += 1.0 / users[cpu];
  share = std::min(share, std::ceil(quota) / static_cast<double>(on_host.size()));
  return std::max(1, static_cast<int>(share + 1e-6));
}

int my_share_of_cores(const std::vector<std::vector<int>>& on_host) {
  const double quota = cpu_quota();
  const int share = share_of_cores(allowed_cpus(), on_host, quota);
  const int launched = Launch::find().ranks_on_host;
  if (launched <= std::ssize(on_host) || share == 1) return share;
  const double cores = std::min(static_cast<double>(cpus_of_job()), std::ceil(quota));
  return std::clamp(static_cast<int>(cores / launched), 1, share);
}

double memory_left_in(const fs::path& cgroup) {
  const auto left = [&](const char* most, const char* used, const std::string& prefix) {
    const auto ceiling = read_number(cgroup / most);
    if (!ceiling) return std::numeric_limits<double>::infinity();
    double bytes = *ceiling - read_number(cgroup / used).value_or(0);
    // The kernel gives up cached files before it enforces the limit, those in use included.
    for (const char* cache : {"inactive_file", "active_file"}) {
      bytes += read_number(cgroup / "memory.stat", prefix + cache).value_or(0);
    }
    return bytes;
  };
  return std::min(left("memory.max", "memory.current", ""),
                  left("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"));
}

std::size_t resident_memory() {
  const double pages = read_number("/proc/self/statm", {}, 1).value_or(0);
  return static_cast<std::size_t>(pages) * sysconf(_SC_PAGESIZE);
}

std::size_t available_memory() {
  static const auto folders = cgroup_folders("memory");
  // macOS does not say how much is free.
  static const double all_kilobytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                      static_cast<double>(sysconf(_SC_PAGESIZE)) / 1024;
  double bytes = read_number("/proc/meminfo", "MemAvailable:").value_or(all_kilobytes) * 1024;
  for (const auto& folder : folders) bytes = std::min(bytes, memory_left_in(folder));
  return static_cast<std::size_t>(std::max(bytes, 0.0));
}

}  // namespace paulium::transport
