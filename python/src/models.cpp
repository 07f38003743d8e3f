#include <variant>

#include "bindings.hpp"

namespace paulium::python {
namespace {

using Edges = const std::vector<Edge>&;
using Numbers = const std::variant<double, std::vector<double>>&;
using AngleList = const std::variant<AngleParts, std::vector<AngleParts>>&;

models::Coupling coupling(Numbers numbers) {
  return std::visit([](const auto& given) { return models::Coupling(given); }, numbers);
}

Angles angles(AngleList given) {
  if (const auto* one = std::get_if<AngleParts>(&given)) return angle_of(one->first, one->second);
  std::vector<Angle> all;
  for (const auto& [constant, multiples] : std::get<1>(given))
    all.push_back(angle_of(constant, multiples));
  return all;
}

}  // namespace

void bind_models(py::module_& module) {
  module.def(
      "trotter",
      [](const std::vector<PauliSum>& layers, const AngleParts& time, std::size_t steps,
         int order) { return trotter(layers, angle_of(time.first, time.second), steps, order); },
      Long());
  module.def("driven_trotter",
             [](const py::function& layers_at, double time, std::size_t steps, int order) {
               const auto drive = [&](double now) {
                 std::vector<PauliSum> layers;
                 call_python([&] { layers = layers_at(now).cast<std::vector<PauliSum>>(); });
                 return layers;
               };
               return long_call([&] { return trotter(Drive(drive), time, steps, order); });
             });
  module.def("jordan_wigner", jordan_wigner, Long());
  module.def("ising", [](Edges edges, Numbers j, Numbers hx, Numbers hz) {
    return models::ising(edges, coupling(j), coupling(hx), coupling(hz));
  });
  module.def("heisenberg", [](Edges edges, Numbers jx, Numbers jy, Numbers jz, Numbers hz) {
    return models::heisenberg(edges, coupling(jx), coupling(jy), coupling(jz), coupling(hz));
  });
  module.def("hubbard", [](Edges edges, Numbers t, Numbers u, Numbers mu) {
    return models::hubbard(edges, coupling(t), coupling(u), coupling(mu));
  });
  module.def("kicked_ising", [](Edges edges, AngleList theta, AngleList bonds) {
    return models::kicked_ising(edges, angles(theta), angles(bonds));
  });
}

}  // namespace paulium::python
