#pragma once

#include <memory>
#include <string>

#include "paulium/transport/backend.hpp"

namespace paulium::transport {

/// An MPI library, in terms that are the same for every vendor's. It lasts as long as the process.
class MpiLibrary {
 public:
  virtual ~MpiLibrary() = default;

  /// With its version.
  virtual std::string name() const = 0;
  virtual bool is_running() const = 0;
  /// Starts MPI if nobody has. Returns whether it did, and then `stop` must end it.
  virtual bool start() = 0;
  virtual void stop() = 0;
  virtual void abort(int status) = 0;

  /// Collective. Back ends on duplicates of MPI_COMM_WORLD, and of a Fortran handle's group.
  virtual std::shared_ptr<Backend> world() = 0;
  virtual std::shared_ptr<Backend> from_fortran(int handle) = 0;
};

}  // namespace paulium::transport

/// The one that mpi_library.cpp was compiled for. A loadable back end exports only this.
extern "C" [[gnu::visibility("default")]] paulium::transport::MpiLibrary* paulium_mpi_library();
