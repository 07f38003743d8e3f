#include "bindings.hpp"

namespace paulium::python {

void bind_chemistry(py::module_& module) {
  using chemistry::Molecule;
  py::class_<Molecule>(module, "Molecule")
      .def(py::init<PauliSum, std::string>())
      .def_readonly("hamiltonian", &Molecule::hamiltonian)
      .def_readonly("hartree_fock", &Molecule::hartree_fock);
  module.def("molecule", [](const Input<double>& one_body, const Input<double>& two_body,
                            std::size_t up, std::size_t down, double constant) {
    const LongCall call;
    return Molecule(span_of(one_body), span_of(two_body), {up, down}, constant);
  });
  module.def("parse_fcidump", chemistry::parse_fcidump, Long());
  module.def("excitations", [](const Molecule& molecule) {
    py::list pairs;
    for (const auto& [occupied, empty] : long_call([&] { return excitations(molecule); }))
      pairs.append(py::make_tuple(py::tuple(py::cast(occupied)), py::tuple(py::cast(empty))));
    return pairs;
  });
  module.def("pool", chemistry::pool, Long());
  module.def("uccsd", chemistry::uccsd, Long());
  module.def("mp2_angles", chemistry::mp2_angles, Long());

  py::class_<Tapered, Outcome>(module, "Tapered")
      .def_readonly("op", &Tapered::op)
      .def_readonly("state", &Tapered::state)
      .def_readonly("qubits", &Tapered::qubits)
      .def("apply_to_sum", py::overload_cast<const PauliSum&>(&Tapered::apply, py::const_), Long())
      .def("apply_to_circuit", py::overload_cast<const Circuit&>(&Tapered::apply, py::const_));
  module.def("taper", taper, Long());
}

}  // namespace paulium::python
