// The world of a build without MPI: this process alone.
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "paulium/transport/comm.hpp"
#include "paulium/transport/host.hpp"

namespace paulium {

Comm Comm::world() {
  if (transport::launched_ranks() > 1) {
    throw std::runtime_error("the launcher started " + std::to_string(transport::launched_ranks()) +
                             " processes, but this build of Paulium has no MPI: install MPI and "
                             "Boost.MPI, then build it again");
  }
  return {};
}

std::string mpi_library() { return "none"; }

void leave_world() {}

void abort_world(int status) { std::_Exit(status); }

}  // namespace paulium
