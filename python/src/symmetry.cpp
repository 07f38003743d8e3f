#include "bindings.hpp"

namespace paulium::python {

void bind_symmetry(py::module_& module) {
  using Sizes = std::vector<std::size_t>;
  py::class_<Symmetry>(module, "Symmetry")
      .def(py::init<std::vector<Permutation>>())
      .def_static("automatic", Symmetry::automatic)
      .def_static("translation",
                  [](Sizes shape, std::size_t cell, const std::vector<double>& momentum) {
                    return Symmetry(Translation(std::move(shape), cell, momentum));
                  })
      .def_property_readonly("num_qubits", &Symmetry::num_qubits)
      .def("generators",
           [](const Symmetry& own) {
             return std::vector(own.generators().begin(), own.generators().end());
           })
      .def("factors_of_order", &Symmetry::factors_of_order, Long());
  module.def(
      "find_symmetry",
      [](std::vector<Circuit> circuits, std::vector<PauliSum> sums, std::vector<State> states) {
        return find_symmetry({std::move(circuits), std::move(sums), std::move(states)});
      },
      Long());

  using Flags = const std::vector<bool>&;
  const auto bind_plane = [&](const char* name, auto lattice) {
    module.def(name, [=](std::size_t rows, std::size_t columns, Flags periodic) {
      return lattice(rows, columns, periodic);
    });
  };
  bind_plane("square_lattice", lattices::square);
  bind_plane("triangular_lattice", lattices::triangular);
  bind_plane("honeycomb_lattice", lattices::honeycomb);
  bind_plane("kagome_lattice", lattices::kagome);
  module.def("cubic_lattice", [](std::size_t a, std::size_t b, std::size_t c, Flags periodic) {
    return lattices::cubic(a, b, c, periodic);
  });
  module.def("heavy_hex_lattice", lattices::heavy_hex);
}

}  // namespace paulium::python
