#include "bindings.hpp"

namespace paulium::python {

// NOLINTBEGIN(performance-unnecessary-value-param): see propagation.cpp.
void bind_live(py::module_& module) {
  py::class_<Propagator>(module, "Propagator")
      .def(py::init([](const PauliSum& op, const Options& options) {
        return long_call([&] { return Propagator(op, options); });
      }))
      .def("apply",
           [](Propagator& live, Circuit circuit) {
             const LongCall call;
             live.apply(circuit);
           })
      .def_property_readonly("num_qubits", &Propagator::num_qubits)
      .def("size", &Propagator::size, Long())
      .def("expectation", &Propagator::expectation, Long())
      .def("op", &Propagator::op, Long())
      .def("outcome", &Propagator::outcome, Long());

  py::class_<GroundState, Outcome>(module, "GroundState")
      .def_readonly("energy", &GroundState::energy)
      .def_readonly("variance", &GroundState::variance)
      .def_readonly("extrapolated", &GroundState::extrapolated)
      .def_readonly("uncertainty", &GroundState::uncertainty)
      .def_readonly("circuit", &GroundState::circuit)
      .def_readonly("threshold", &GroundState::threshold)
      .def("history", [](const GroundState& found) {
        py::list points;
        for (const FlowPoint& point : found.history)
          points.append(py::make_tuple(point.rotations, point.terms, point.energy, point.variance));
        return points;
      });
  module.def("ground_state", [](const PauliSum& h, const State& state, double seconds,
                                const py::function& watch, const Options& options) {
    const FlowGoal goal{
        seconds, [&](const GroundState& best) { call_python([&] { watch(GroundState(best)); }); }};
    return long_call([&] { return ground_state(h, state, goal, options); });
  });
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace paulium::python
