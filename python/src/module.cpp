#include "bindings.hpp"

// NOLINTNEXTLINE: pybind11's macro
PYBIND11_MODULE(_core, module) {
  using namespace paulium::python;
  bind_errors(module);
  bind_ranks(module);
  bind_states(module);
  bind_operators(module);
  bind_circuits(module);
  bind_symmetry(module);
  bind_options(module);
  bind_propagation(module);
  bind_estimates(module);
  bind_live(module);
  bind_algebra(module);
  bind_models(module);
  bind_solvers(module);
  bind_surrogates(module);
  bind_chemistry(module);

  module.def("version", paulium::version);
  module.def("simd_level", paulium::simd_level);
  module.def("simd_levels", paulium::simd_levels);
}
