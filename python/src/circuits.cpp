#include "bindings.hpp"

namespace paulium::python {
namespace {

using Indices = const std::vector<std::int64_t>&;

py::list describe_gates(const Circuit& circuit) {
  py::list gates;
  for (const Gate& gate : circuit.gates()) {
    gates.append(py::make_tuple(gate_name(gate.kind), gate.qubits, gate.generator.sparse_label(),
                                gate.angle));
  }
  return gates;
}

}  // namespace

void bind_circuits(py::module_& module) {
  py::class_<Circuit>(module, "Circuit")
      .def(py::init<std::size_t>())
      .def_property_readonly("num_qubits", &Circuit::num_qubits)
      .def_property_readonly("size", &Circuit::size)
      .def("clifford", [](Circuit& circuit, std::string_view name,
                          Indices on) { circuit.clifford(gate_kind(name), on); })
      .def("rotations", [](Circuit& circuit, double angle, std::string_view letters,
                           Indices on) { circuit.rotations(angle, letters, on); })
      .def("pauli_rotation",
           [](Circuit& circuit, double angle, const PauliString& generator) {
             circuit.pauli_rotation(angle, generator);
           })
      .def("plus", [](const Circuit& a, const Circuit& b) { return a + b; })
      .def("repeated", &Circuit::operator*)
      .def("adjoint", &Circuit::adjoint)
      .def("slice", &Circuit::slice)
      .def("equals", [](const Circuit& a, const Circuit& b) { return a == b; })
      .def("gates", describe_gates);

  module.def("square_lattice", lattices::square);
  module.def("heavy_hex_lattice", lattices::heavy_hex);
}

}  // namespace paulium::python
