// The group of all ranks, on the MPI library that was linked or loaded, if any.
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include "call.hpp"
#include "mpi_library.hpp"
#include "paulium/transport/launch.hpp"

namespace paulium {
namespace {

std::atomic<transport::MpiLibrary*> loaded_library = nullptr;

transport::MpiLibrary* library() {
#ifdef PAULIUM_HAS_MPI
  return paulium_mpi_library();
#else
  return loaded_library;
#endif
}

bool mpi_is_running() { return library() != nullptr && library()->is_running(); }

class World {
 public:
  static World& instance() {
    static World world;
    return world;
  }

  Comm comm() {
    const std::lock_guard lock(mutex_);
    if (comm_) return *comm_;
    if (library()->start()) {
      // Registered after MPI's own exit handlers, so that it runs while MPI still works.
      std::atexit([] {
        instance().leave();
        library()->stop();
      });
    }
    const Comm all(library()->world());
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
  std::optional<Comm> comm_;
};

}  // namespace

Comm Comm::world() {
  if (library() != nullptr) return World::instance().comm();
  transport::Launch::find().require_no_peers(
      "this build of Paulium has no MPI: install MPI and Boost.MPI, then build it again");
  return {};
}

Comm Comm::from_fortran(int handle) {
  if (library() == nullptr) throw std::invalid_argument("comm: this build of Paulium has no MPI");
  return Comm(library()->from_fortran(handle));
}

std::string mpi_library() { return library() != nullptr ? library()->name() : "none"; }

void load_mpi_back_end(const std::string& file) {
  if (library() != nullptr) throw std::logic_error("Paulium already uses " + mpi_library());
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle != nullptr ? dlsym(handle, "paulium_mpi_library") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  loaded_library = reinterpret_cast<decltype(&paulium_mpi_library)>(entry)();
}

void leave_world() { World::instance().leave(); }

void abort_world(int status) {
  if (mpi_is_running()) library()->abort(status);
  std::_Exit(status);
}

}  // namespace paulium
