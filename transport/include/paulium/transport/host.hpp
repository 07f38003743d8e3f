// What the operating system and the launcher grant this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace paulium::transport {

/// The CPUs in this process's affinity mask.
std::vector<int> allowed_cpus();

/// The NUMA node of the CPU that this thread is on, or 0 if the system does not say.
unsigned memory_node();

/// How many cores' worth of time the cgroup allows, or infinity.
double cpu_quota();

/// This process's share of the cores, given the affinity masks of all ranks on the host, its own
/// included. A core that several ranks may use is split evenly among them.
int share_of_cores(const std::vector<int>& mine, const std::vector<std::vector<int>>& on_host,
                   double quota);

/// The same for this process. The masks may be those of only some of the ranks that the launcher
/// put on the host, and then the others get their share too.
int my_share_of_cores(const std::vector<std::vector<int>>& on_host);

/// How many of `wanted` helper threads can run within the limits on processes and address space,
/// given that `running` of them do.
int startable_threads(int wanted, int running);

/// The bytes that a cgroup's folder still allows, or infinity.
double memory_left_in(const std::filesystem::path& cgroup);

/// The bytes that can still be touched without swapping or passing a cgroup limit.
std::size_t available_memory();

/// The bytes of this process that are in memory, or 0 if the system does not say.
std::size_t resident_memory();

/// The fewest ranks that the launcher's environment implies: 1 if there is no launcher.
int launched_ranks();

}  // namespace paulium::transport
