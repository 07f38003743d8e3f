#pragma once

#include <mpi.h>

#include <memory>

#include "paulium/transport/backend.hpp"

namespace paulium::transport {

/// Collective. A back end on a duplicate of `comm`.
std::shared_ptr<Backend> make_mpi_backend(MPI_Comm comm);

/// Ends every rank, once the launcher has had time to read what this one has printed.
[[noreturn]] void abort_job(int status);

}  // namespace paulium::transport
