// Exceptions and Ctrl-C, in both directions.
#include "bindings.hpp"

namespace paulium::python {
namespace {

/// An error that all ranks raise gets the attribute `rank`: the one at fault.
void raise(PyObject* type, const std::exception& error, std::optional<int> code = {}) {
  const std::string_view text = error.what();
  const auto message = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<py::ssize_t>(text.size()), "replace"));
  const py::object instance = code ? py::handle(type)(*code, message) : py::handle(type)(message);
  if (const auto* failure = dynamic_cast<const GroupFailure*>(&error)) {
    instance.attr("rank") = failure->rank();
  }
  if (const auto* bad = dynamic_cast<const BadArgument*>(&error))
    instance.attr("argument") = bad->name();
  PyErr_SetObject(py::type::handle_of(instance).ptr(), instance.ptr());
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Interrupted& error) {
    raise(PyExc_KeyboardInterrupt, error);
  } catch (const Checkpointed& error) {
    raise(py::module_::import("paulium.results").attr("Checkpointed").ptr(), error);
  } catch (const Checked& error) {
    raise(py::module_::import("paulium.runtime.options").attr("Checked").ptr(), error);
  } catch (const FileError& error) {
    raise(PyExc_OSError, error, error.code());
  } catch (const OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const std::bad_alloc&) {
    raise(PyExc_MemoryError, OutOfMemory("out of memory: raise threshold, or set max_terms"));
  } catch (const std::invalid_argument& error) {
    raise(PyExc_ValueError, error);
  } catch (const OnRank<std::runtime_error>& error) {
    raise(PyExc_RuntimeError, error);
  }
}

}  // namespace

void call_python(const std::function<void()>& body) {
  const py::gil_scoped_acquire held;
  try {
    body();
  } catch (const py::error_already_set& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw Interrupted("interrupted");
    throw;
  }
}

LongCall::LongCall()
    : hook_([] {
        call_python([] {
          if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        });
      }) {}

void bind_errors(py::module_& /*module*/) { py::register_local_exception_translator(translate); }

}  // namespace paulium::python
