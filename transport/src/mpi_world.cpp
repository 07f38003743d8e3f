// The lifetime of MPI, and the group of all ranks.
#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include <boost/mpi/environment.hpp>

#include "call.hpp"
#include "mpi_backend.hpp"
#include "paulium/transport/launch.hpp"

namespace paulium {
namespace {

namespace mpi = boost::mpi;

bool mpi_is_running() { return mpi::environment::initialized() && !mpi::environment::finalized(); }

class World {
 public:
  static World& instance() {
    static World world;
    return world;
  }

  Comm comm() {
    const std::lock_guard lock(mutex_);
    if (comm_) return *comm_;
    if (!mpi::environment::initialized()) {
      environment_.emplace(mpi::threading::serialized, /*abort_on_exception=*/false);
      // Registered after MPI's own exit handlers, so that it runs while MPI still works.
      std::atexit([] {
        instance().leave();
        instance().environment_.reset();
      });
    }
    const Comm all = Comm::from_mpi(MPI_COMM_WORLD);
    if (all.size() == 1) {
      transport::Launch::find().require_no_peers(
          "MPI sees each as a job of its own: use the mpiexec of " + mpi_library() +
          ", or give srun --mpi=pmix or --mpi=pmi2");
    }
    return comm_.emplace(all);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (comm_ && mpi_is_running()) transport::leave(*comm_);
    comm_.reset();
  }

 private:
  std::mutex mutex_;
  std::optional<mpi::environment> environment_;
  std::optional<Comm> comm_;
};

}  // namespace

Comm Comm::world() { return World::instance().comm(); }

Comm Comm::from_mpi(MPI_Comm comm) {
  if (!mpi_is_running())
    throw std::runtime_error("MPI has not been started, or has been shut down");
  if (comm == MPI_COMM_NULL) throw std::invalid_argument("comm is MPI_COMM_NULL");
  if (mpi::environment::thread_level() < mpi::threading::serialized) {
    throw std::runtime_error(
        "MPI was started without thread support: ask MPI_Init_thread for MPI_THREAD_SERIALIZED");
  }
  return Comm(transport::make_mpi_backend(comm));
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name = text.data();
  name.resize(std::min(name.size(), name.find_first_of(",\n")));
  std::erase(name, '\t');
  return name;
}

void leave_world() { World::instance().leave(); }

void abort_world(int status) {
  if (mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace paulium
