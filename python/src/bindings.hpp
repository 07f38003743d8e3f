// The compiled half of the package. It is thin: names, defaults and documentation are in Python.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "paulium/paulium.hpp"

namespace paulium::python {

namespace py = pybind11;
using namespace py::literals;

/// Releases the GIL, and lets Ctrl-C end the library's calls on this thread.
class LongCall {
 public:
  LongCall();

 private:
  InterruptHook hook_;
  py::gil_scoped_release released_;
};
using Long = py::call_guard<LongCall>;

/// Has the GIL again by the time it returns, so the result may go into a Python object.
template <class Body>
auto long_call(Body body) {
  const LongCall call;
  return body();
}

/// Runs Python code from inside a long call. Ctrl-C leaves as Interrupted, which ranks can pass on.
void call_python(const std::function<void()>& body);

template <class T>
using Input = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Input<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// An array that owns the vector.
template <class T>
py::array_t<T> to_numpy(std::vector<T>&& values, const std::vector<std::size_t>& shape) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* done) { delete static_cast<std::vector<T>*>(done); });
  return py::array_t<T>(shape, owned->data(), owner);
}

/// Calls `function(x, z, c)`, which returns the new c. It holds no reference to the function.
TermFunction term_function(py::handle function);

/// A constant, and the multiple of each parameter.
using AngleParts = std::pair<double, Values>;
inline Angle angle_of(double constant, const Values& multiples) {
  Angle angle(constant);
  angle.multiples.assign(multiples.begin(), multiples.end());
  return angle;
}

inline BitOrder bit_order(bool big) { return big ? BitOrder::big : BitOrder::little; }

void bind_errors(py::module_& module);
void bind_ranks(py::module_& module);
void bind_operators(py::module_& module);
void bind_states(py::module_& module);
void bind_algebra(py::module_& module);
void bind_models(py::module_& module);
void bind_solvers(py::module_& module);
void bind_circuits(py::module_& module);
void bind_symmetry(py::module_& module);
void bind_options(py::module_& module);
void bind_chemistry(py::module_& module);
void bind_surrogates(py::module_& module);
void bind_propagation(py::module_& module);
void bind_estimates(py::module_& module);
void bind_live(py::module_& module);

}  // namespace paulium::python
