#include "bindings.hpp"

namespace paulium::python {
namespace {

template <class Dynamics, class Extent>
Estimate estimate_watched(const PauliSum& op, Dynamics dynamics, const Extent& extent,
                          const std::optional<State>& state, const std::vector<PauliSum>& overlaps,
                          std::optional<double> tolerance, double seconds,
                          const py::function& watch, const Options& options) {
  const Goal goal{tolerance, seconds,
                  [&](const Estimate& best) { call_python([&] { watch(Estimate(best)); }); }};
  const LongCall call;
  if constexpr (std::is_same_v<Extent, py::none>) {
    return estimate(op, dynamics, state.value(), goal, options);
  } else {
    return estimate(op, dynamics, extent, {state, overlaps}, goal, options);
  }
}

}  // namespace

void bind_estimates(py::module_& module) {
  py::class_<EstimateRun>(module, "EstimateRun")
      .def_readonly("options", &EstimateRun::options)
      .def_property_readonly("integration",
                             [](const EstimateRun& run) -> py::object {
                               if (!run.integration) return py::none();
                               const auto [order, time_step, steps] = *run.integration;
                               return py::make_tuple(order, time_step, steps);
                             })
      .def_readonly("values", &EstimateRun::values)
      .def_readonly("terms", &EstimateRun::terms)
      .def_readonly("seconds", &EstimateRun::seconds);
  py::class_<Estimate, Outcomes>(module, "Estimate")
      .def_readonly("value", &Estimate::value)
      .def_readonly("uncertainty", &Estimate::uncertainty)
      .def_readonly("settled", &Estimate::settled)
      .def_readonly("values", &Estimate::values)
      .def_readonly("overlaps", &Estimate::overlaps)
      .def_readonly("uncertainties", &Estimate::uncertainties)
      .def_readonly("parts", &Estimate::parts)
      .def_readonly("overlap_uncertainties", &Estimate::overlap_uncertainties)
      .def_readonly("runs", &Estimate::runs)
      .def_readonly("best", &Estimate::best);
  module.def("estimate", estimate_watched<Circuit, py::none>);
  module.def("estimate", estimate_watched<Circuit, std::size_t>);
  module.def("estimate", estimate_watched<PauliSum, std::vector<double>>);
}

}  // namespace paulium::python
