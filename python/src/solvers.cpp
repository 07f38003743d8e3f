#include "bindings.hpp"

namespace paulium::python {

void bind_solvers(py::module_& module) {
  using Sums = const std::vector<PauliSum>&;
  using Numbers = const std::vector<double>&;
  py::class_<Lanczos, Outcomes>(module, "Lanczos")
      .def_readonly("b", &Lanczos::b)
      .def_readonly("a", &Lanczos::a)
      .def_readonly("terms", &Lanczos::terms)
      .def_readonly("uncertainty", &Lanczos::uncertainty)
      .def_readonly("closed", &Lanczos::closed);
  py::class_<Moments, Outcomes>(module, "Moments")
      .def_readonly("values", &Moments::values)
      .def_readonly("terms", &Moments::terms);
  py::class_<Series, Outcomes>(module, "Series")
      .def_readonly("values", &Series::values)
      .def_readonly("overlaps", &Series::overlaps)
      .def_readonly("symmetry", &Series::symmetry)
      .def_property_readonly("op", [](const Series& series) { return series.op; });
  py::class_<Thermal, Outcomes>(module, "Thermal")
      .def_readonly("values", &Thermal::values)
      .def_readonly("log_z", &Thermal::log_z);

  module.def(
      "lanczos",
      [](const PauliSum& h, const PauliSum& op, std::size_t steps, const Options& options) {
        return lanczos(h, op, steps, {}, options);
      },
      Long());
  module.def("lanczos_uncertainty", [](Numbers b, Numbers discarded_norm) {
    return uncertainty_of({{{}, discarded_norm}, b});
  });
  using Chain =
      const std::tuple<std::vector<double>, std::vector<double>, bool, std::vector<double>>&;
  const auto lanczos_of = [](Chain chain) {
    const auto& [b, a, closed, uncertainty] = chain;
    return Lanczos{{}, b, a, {}, closed, uncertainty};
  };
  module.def(
      "autocorrelation",
      [=](Chain chain, Numbers times) {
        const auto curve = lanczos_of(chain).autocorrelation(times);
        return std::tuple(curve.values, curve.drift, curve.coefficients);
      },
      Long());
  module.def(
      "spectral_function",
      [=](Chain chain, Numbers omegas, double broadening) {
        const auto curve = lanczos_of(chain).spectral_function(omegas, broadening);
        return std::tuple(curve.values, curve.drift, curve.coefficients);
      },
      Long());
  module.def("expand_orbits", expand_orbits, Long());
  module.def(
      "moments",
      [](const PauliSum& h, const PauliSum& op, std::size_t count, const Options& options) {
        return moments(h, op, count, {}, options);
      },
      Long());
  module.def(
      "trace_power",
      [](const PauliSum& h, std::size_t k, const Options& options) {
        const Expectation result = trace_power(h, k, {}, options);
        return std::pair<Outcome, Complex>(result, result.value);
      },
      Long());
  module.def(
      "evolve",
      [](const PauliSum& op, const PauliSum& h, Numbers times, Sums jumps,
         const std::optional<State>& state, Sums overlaps, double tolerance,
         const Options& options) {
        return evolve(op, h, times, {jumps, state, overlaps, tolerance, {}, false}, options);
      },
      Long());
  module.def(
      "thermal",
      [](const PauliSum& h, Numbers betas, Sums observables, const Options& options) {
        return thermal(h, betas, observables, options);
      },
      Long());
}

}  // namespace paulium::python
