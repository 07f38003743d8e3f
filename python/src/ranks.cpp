#include "bindings.hpp"
#include "paulium/transport/host.hpp"
#include "paulium/transport/launch.hpp"

namespace paulium::python {
namespace {

void fail(const Comm& comm, const std::string& kind, const std::string& message, int code) {
  if (kind == "input") comm.fail(std::make_exception_ptr(std::invalid_argument(message)));
  if (kind == "memory") comm.fail(std::make_exception_ptr(OutOfMemory(message)));
  if (kind == "interrupt") comm.fail(std::make_exception_ptr(Interrupted(message)));
  if (kind == "file") comm.fail(std::make_exception_ptr(FileError(message, code)));
  comm.fail(std::make_exception_ptr(std::runtime_error(message)));
}

/// The texts of all ranks, one after another.
std::string joined_text(const Comm& comm, const std::string& mine) {
  const std::vector<char> all = transport::gathered(comm, mine);
  return {all.begin(), all.end()};
}

}  // namespace

void bind_ranks(py::module_& module) {
  py::class_<Comm>(module, "Comm", "A group of ranks.")
      .def(py::init<>())
      .def_property_readonly("rank", &Comm::rank, "This process's number in the group.")
      .def_property_readonly("size", &Comm::size, "The number of ranks.")
      .def("barrier", &Comm::check_others, Long(), "Wait for all ranks.")
      .def("_fail", fail, Long())
      .def("_joined", joined_text, Long())
      .def("__repr__", [](const Comm& comm) {
        return py::str("<Comm: rank {} of {}>").format(comm.rank(), comm.size());
      });
  using transport::Launch;
  py::class_<Launch>(module, "Launch")
      .def(py::init(&Launch::find))
      .def_readonly("rank", &Launch::rank)
      .def_readonly("ranks", &Launch::ranks)
      .def_readonly("may_be_inherited", &Launch::may_be_inherited)
      .def_readonly("family_variable", &Launch::family_variable)
      .def_readonly("families", &Launch::families)
      .def_property_readonly("may_have_peers", &Launch::may_have_peers)
      .def("require_no_peers", &Launch::require_no_peers);
  module.def("world", Comm::world, Long());
  module.def("comm_from_fortran", Comm::from_fortran, Long());
  module.def("leave_world", leave_world, Long());
  module.def("abort_world", abort_world);
  module.def("mpi_library", mpi_library);
  module.def("load_mpi_back_end", load_mpi_back_end);
  module.def("launched_ranks", transport::launched_ranks);
}

}  // namespace paulium::python
