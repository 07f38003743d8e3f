#include "bindings.hpp"

namespace paulium::python {
namespace {

using Indices = const std::vector<std::int64_t>&;

/// In pieces, between which Ctrl-C is heard.
Circuit joined(const Circuit& first, const Circuit& second) {
  constexpr std::size_t kPiece = 1 << 16;
  if (first.size() + second.size() <= kPiece) return first + second;
  Circuit both(first.num_qubits());
  both += second.slice(0, 0);
  for (const Circuit* part : {&first, &second}) {
    for (std::size_t at = 0; at < part->size(); at += kPiece) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      both += part->slice(at, std::min(kPiece, part->size() - at));
    }
  }
  return both;
}

py::list describe_gates(const Circuit& circuit) {
  py::list gates;
  for (const Gate& gate : circuit.gates()) {
    py::object numbers = py::make_tuple(gate.angle.constant, gate.angle.multiples);
    if (gate.channel) {
      numbers = gate.channel->matrices().empty() ? py::cast(gate.channel->probabilities())
                                                 : py::cast(gate.channel->matrices());
    }
    gates.append(
        py::make_tuple(gate_name(gate.kind), gate.qubits, gate.generator.sparse_label(), numbers));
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
      .def("rotations",
           [](Circuit& circuit, double angle, const Values& multiples, std::string_view letters,
              Indices on) { circuit.rotations(angle_of(angle, multiples), letters, on); })
      .def("pauli_rotation",
           [](Circuit& circuit, double angle, const Values& multiples,
              const PauliString& generator) {
             circuit.pauli_rotation(angle_of(angle, multiples), generator);
           })
      .def("evolution",
           [](Circuit& circuit, double angle, const Values& multiples, const PauliSum& generator) {
             circuit.evolution(angle_of(angle, multiples), generator);
           })
      .def("excitation",
           [](Circuit& circuit, double angle, const Values& multiples, Indices occupied,
              Indices empty) { circuit.excitation(angle_of(angle, multiples), occupied, empty); })
      .def("unitary", [](Circuit& circuit, GateMatrix matrix,
                         Indices on) { circuit.unitary(std::move(matrix), on); })
      .def("kraus", [](Circuit& circuit, std::vector<GateMatrix> matrices,
                       Indices on) { circuit.kraus(std::move(matrices), on); })
      .def("noise",
           [](Circuit& circuit, std::string_view name, std::vector<double> probabilities,
              Indices on) { circuit.noise(gate_kind(name), std::move(probabilities), on); })
      .def("pauli_error", [](Circuit& circuit, double p,
                             const PauliString& error) { circuit.pauli_error(p, error); })
      .def("pauli_lindblad",
           [](Circuit& circuit, const std::vector<PauliString>& generators,
              const std::vector<double>& rates) { circuit.pauli_lindblad(generators, rates); })
      .def_property_readonly("hidden_qubits", &Circuit::hidden_qubits)
      .def("hide", [](Circuit& circuit, std::size_t count) { circuit.hide(count); })
      .def("with_width", &Circuit::with_width)
      .def("parameters", &Circuit::ordered_parameters)
      .def("bind", &Circuit::bind)
      .def("extend", [](Circuit& circuit, const Circuit& more) { circuit += more; })
      .def("plus", joined)
      // By value: another Python thread could append to the circuit once the GIL is free.
      // NOLINTBEGIN(performance-unnecessary-value-param)
      .def("repeated",
           [](Circuit circuit, std::size_t repeats) {
             return repeats == 1 ? std::move(circuit)
                                 : long_call([&] { return circuit * repeats; });
           })
      .def("adjoint", [](Circuit circuit) { return long_call([&] { return circuit.adjoint(); }); })
      // NOLINTEND(performance-unnecessary-value-param)
      .def("digest", py::overload_cast<const Circuit&>(digest))
      .def("slice", &Circuit::slice)
      .def("equals", [](const Circuit& a, const Circuit& b) { return a == b; })
      .def("gates", describe_gates);

  module.attr("MAX_GATES") = Circuit::kMaxGates;
  module.attr("MAX_QUBITS") = kMaxQubits;
}

}  // namespace paulium::python
