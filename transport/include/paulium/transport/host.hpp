// What the operating system and the launcher grant this process.
#pragma once

#include <cstddef>
#include <vector>

namespace paulium::transport {

/// The CPUs in this process's affinity mask.
std::vector<int> allowed_cpus();

/// How many cores' worth of time the cgroup allows, or infinity.
double cpu_quota();

/// This process's share of the cores, given the affinity masks of all ranks on the host, its own
/// included. A core that several ranks may use is split evenly among them.
int share_of_cores(const std::vector<int>& mine, const std::vector<std::vector<int>>& on_host,
                   double quota);

/// The bytes that can still be touched without swapping or passing a cgroup limit.
std::size_t available_memory();

/// How many ranks the launcher's environment says that it started: 1 if there is no launcher.
int launched_ranks();

}  // namespace paulium::transport
