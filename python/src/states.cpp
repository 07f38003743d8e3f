#include "bindings.hpp"

namespace paulium::python {

void bind_states(py::module_& module) {
  py::class_<State>(module, "State")
      .def(py::init<std::string_view>())
      .def_static("bloch", [](std::vector<Bloch> vectors) { return State(std::move(vectors)); })
      .def_static(
          "stabilizer",
          [](const std::vector<std::string>& generators) {
            return State(StabilizerState(generators));
          },
          Long())
      .def_static("vector",
                  [](const Input<Complex>& amplitudes, bool big) {
                    const auto values = span_of(amplitudes);
                    return State(StateVector({values.begin(), values.end()}, bit_order(big)));
                  })
      .def_property_readonly("num_qubits", [](const State& state) { return state.width().qubits; });
}

}  // namespace paulium::python
