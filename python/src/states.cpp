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
      .def_static("matrix_product",
                  [](const std::vector<Input<Complex>>& arrays) {
                    std::vector<SiteTensor> tensors;
                    for (const Input<Complex>& array : arrays) {
                      const auto entries = span_of(array);
                      tensors.push_back({static_cast<std::size_t>(array.shape(0)),
                                         static_cast<std::size_t>(array.shape(2)),
                                         {entries.begin(), entries.end()}});
                    }
                    return long_call([&] { return State(MatrixProductState(std::move(tensors))); });
                  })
      .def_property_readonly("num_qubits", [](const State& state) { return state.width().qubits; });
}

}  // namespace paulium::python
