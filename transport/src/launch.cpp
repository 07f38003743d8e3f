#include "paulium/transport/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <stdexcept>

#include "paulium/transport/host.hpp"

namespace paulium::transport {
namespace {

/// The number that the first of these variables starts with.
std::optional<int> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') continue;
    return static_cast<int>(std::clamp(std::strtol(value, nullptr, 10), 0L, 1L << 30));
  }
  return std::nullopt;
}

void find_families(Launch& launch) {
  const std::initializer_list<std::pair<const char*, std::vector<std::string>>> signs{
      {"OMPI_COMM_WORLD_SIZE", {"openmpi"}},
      {"MPI_LOCALNRANKS", {"mpich"}},
      {"MV2_COMM_WORLD_SIZE", {"mpich"}},
      {"PALS_RANKID", {"mpich"}},
      {"ALPS_APP_PE", {"mpich"}},
      {"PMI_RANK", {"mpich", "openmpi"}}};
  for (const auto& [variable, families] : signs) {
    if (std::getenv(variable) == nullptr) continue;
    launch.family_variable = variable;
    launch.families = families;
    return;
  }
}

bool slurm_started_this_process() {
  std::string parent;
  std::ifstream("/proc/" + std::to_string(getppid()) + "/comm") >> parent;
  return parent == "slurmstepd";
}

}  // namespace

Launch Launch::find() {
  // Typed into the shell of `srun --pty`, whose other tasks will never join in.
  if (std::getenv("SLURM_PTY_PORT") != nullptr && isatty(STDIN_FILENO) != 0) return {};
  // Open MPI; MVAPICH; MPICH, Intel MPI and Flux; Cray's PALS and ALPS; jsrun.
  Launch launch{
      .rank = first_variable({"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID",
                              "PALS_RANKID", "ALPS_APP_PE", "JSM_NAMESPACE_RANK"}),
      .ranks = first_variable(
          {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "JSM_NAMESPACE_SIZE"}),
      .ranks_on_host = first_variable({"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE",
                                       "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                                       "JSM_NAMESPACE_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"})
                           .value_or(1)};
  find_families(launch);
  // Open MPI sets this one itself in a process that starts alone.
  const char* const start = std::getenv("OMPI_MCA_ess");
  if (!launch.rank && (start == nullptr || std::string(start) != "singleton"))
    launch.rank = first_variable({"PMIX_RANK"});
  const auto tasks = first_variable({"SLURM_STEP_NUM_TASKS"});
  if (launch.ranks || !tasks) return launch;
  // Beside another launcher's rank, a step of one task is only the shell that it was run from.
  if (!launch.rank || *tasks > 1) launch.ranks = tasks;
  if (!launch.rank) launch.rank = first_variable({"SLURM_PROCID"});
  launch.may_be_inherited = !slurm_started_this_process();
  return launch;
}

void Launch::require_no_peers(const std::string& advice) const {
  if (ranks > 1 && (rank > 0 || !may_be_inherited)) {
    throw std::runtime_error("the launcher started " + std::to_string(*ranks) + " processes, but " +
                             advice);
  }
  if (rank > 0) {
    throw std::runtime_error("the launcher started this process as rank " + std::to_string(*rank) +
                             " of several, but " + advice);
  }
}

int launched_ranks() {
  const Launch launch = Launch::find();
  return std::max(launch.ranks.value_or(1), launch.rank.value_or(0) + 1);
}

}  // namespace paulium::transport
