#include "bindings.hpp"

namespace paulium::python {

// Circuits are taken by value: another Python thread could append to one once the GIL is free.
// NOLINTBEGIN(performance-unnecessary-value-param)
void bind_propagation(py::module_& module) {
  module.def("propagate", [](const PauliSum& op, Circuit circuit, const Options& options) {
    const LongCall call;
    const Result result = propagate(op, circuit, options);
    return std::pair<Outcome, PauliSum>(result, result.op);
  });
  module.def("expectation",
             [](const PauliSum& op, Circuit circuit, const State& state, const Options& options) {
               const LongCall call;
               const Expectation result = expectation(op, circuit, state, options);
               return std::pair<Outcome, Complex>(result, result.value);
             });
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace paulium::python
