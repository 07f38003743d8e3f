// The world of a build without MPI: this process alone.
#include <cstdlib>
#include <string>

#include "paulium/transport/comm.hpp"
#include "paulium/transport/launch.hpp"

namespace paulium {

Comm Comm::world() {
  transport::Launch::find().require_no_peers(
      "this build of Paulium has no MPI: install MPI and Boost.MPI, then build it again");
  return {};
}

std::string mpi_library() { return "none"; }

void leave_world() {}

void abort_world(int status) { std::_Exit(status); }

}  // namespace paulium
