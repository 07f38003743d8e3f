#include "paulium/transport/host.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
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
#endif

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

std::size_t available_memory() {
  constexpr double kUnknown = 1e18;
  static const auto folders = cgroup_folders("memory");
  double bytes = read_number("/proc/meminfo", "MemAvailable:").value_or(kUnknown / 1024) * 1024;
  const auto limit = [&](const fs::path& folder, const char* most, const char* used,
                         const char* cache) {
    const auto ceiling = read_number(folder / most);
    if (!ceiling) return;
    // The kernel gives up cached files before it enforces the limit.
    bytes = std::min(bytes, *ceiling - read_number(folder / used).value_or(0) +
                                read_number(folder / "memory.stat", cache).value_or(0));
  };
  for (const auto& folder : folders) {
    limit(folder, "memory.max", "memory.current", "inactive_file");
    limit(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file");
  }
  return static_cast<std::size_t>(std::max(bytes, 0.0));
}

int launched_ranks() {
  // Open MPI; MPICH and Intel MPI; MVAPICH; srun.
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) {
      return static_cast<int>(std::max(1L, std::strtol(value, nullptr, 10)));
    }
  }
  return 1;
}

}  // namespace paulium::transport
