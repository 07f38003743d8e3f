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

  using Sums = const std::vector<PauliSum>&;
  module.def("expectations", [](Sums ops, Circuit circuit, const std::vector<State>& states,
                                const Options& options) {
    const LongCall call;
    const Expectations result = expectations(ops, circuit, states, options);
    return std::pair<Outcomes, decltype(result.values)>(result, result.values);
  });
  module.def("time_series", [](const PauliSum& op, Circuit step, std::size_t steps,
                               const std::optional<State>& state, Sums overlaps,
                               const py::object& callback, const Options& options) {
    Recording recording{state, overlaps};
    if (!callback.is_none()) {
      recording.callback = [&](std::size_t time, const PauliSum& now) {
        call_python([&] { callback(time, PauliSum(now)); });
      };
    }
    return long_call([&] { return time_series(op, step, steps, recording, options); });
  });

  module.def("time_profile", [](Sums ops, Circuit step, std::size_t steps, const State& state,
                                const Options& options) {
    return long_call([&] { return time_profile(ops, step, steps, state, options); });
  });

  py::class_<Gradient, Outcome>(module, "Gradient")
      .def_readonly("value", &Gradient::value)
      .def_readonly("gradient", &Gradient::gradient)
      .def_readonly("by_parameter", &Gradient::by_parameter);
  module.def("gradient", [](const PauliSum& op, Circuit circuit, const State& state,
                            const Values& parameters, const Options& options) {
    return long_call([&] { return gradient(op, circuit, state, parameters, options); });
  });

  py::class_<PoolGradients, Outcome>(module, "PoolGradients")
      .def_readonly("value", &PoolGradients::value)
      .def_readonly("values", &PoolGradients::values);
  module.def("pool_gradients",
             [](const PauliSum& op, Circuit circuit, const std::vector<PauliSum>& pool,
                const State& state, const Options& options) {
               return long_call([&] { return pool_gradients(op, circuit, pool, state, options); });
             });

  py::class_<UncertaintyParts>(module, "UncertaintyParts")
      .def_readonly("drift", &UncertaintyParts::drift)
      .def_readonly("unseen", &UncertaintyParts::unseen)
      .def_readonly("disagreement", &UncertaintyParts::disagreement)
      .def_readonly("time_step", &UncertaintyParts::time_step);
  py::class_<Convergence, Outcomes>(module, "Convergence")
      .def_readonly("parts", &Convergence::parts)
      .def_readonly("values", &Convergence::values)
      .def_readonly("value", &Convergence::value)
      .def_readonly("uncertainty", &Convergence::uncertainty)
      .def_readonly("settled", &Convergence::settled);
  module.def("converge",
             [](const PauliSum& op, Circuit circuit, const std::vector<double>& thresholds,
                const State& state, const Options& options) {
               return long_call([&] { return converge(op, circuit, thresholds, state, options); });
             });

  py::class_<Echo, Outcomes>(module, "Echo")
      .def_readonly("values", &Echo::values)
      .def_readonly("standard_error", &Echo::standard_error)
      .def_readonly("value", &Echo::value)
      .def_readonly("uncertainty", &Echo::uncertainty)
      .def_readonly("settled", &Echo::settled);
  module.def(
      "echo", [](const PauliSum& op, Circuit circuit, Circuit kick,
                 const std::vector<double>& thresholds, std::size_t seeds, const Options& options) {
        return long_call([&] { return echo(op, circuit, kick, thresholds, seeds, options); });
      });
  py::class_<Otoc, Outcomes>(module, "Otoc")
      .def_readonly("values", &Otoc::values)
      .def_readonly("standard_error", &Otoc::standard_error);
  module.def("otoc", [](const PauliSum& op, Circuit step, std::size_t steps,
                        std::string_view letter, std::size_t seeds, const Options& options) {
    return long_call([&] { return otoc(op, step, steps, PauliString(letter)[0], seeds, options); });
  });
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace paulium::python
