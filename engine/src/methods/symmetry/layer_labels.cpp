#include "methods/symmetry/layer_labels.hpp"

#include <algorithm>

#include "methods/symmetry/gate_figures.hpp"

namespace paulium::engine {
namespace {

using Role = Layer::Role;

/// Past this, a block would nearly always have a letter.
constexpr std::size_t kLargestBlock = 4;

/// The qubits that gates connect to this one, which are then marked as seen.
std::vector<Qubit> component_of(const Layer& layer, Qubit first, std::vector<bool>& seen) {
  std::vector<Qubit> members{first};
  seen[first] = true;
  for (std::size_t k = 0; k < members.size(); ++k) {
    for (const Qubit other : layer.sites[members[k]].others) {
      if (!seen[other]) members.push_back(other);
      seen[other] = true;
    }
  }
  return members;
}

void add_marks(Layer& layer, const PauliString& generator) {
  generator.for_each_letter([&](Qubit qubit, Letter letter) {
    Layer::Site& site = layer.sites[qubit];
    for (std::size_t half = 0; half < 2 && site.role == Role::tangled; ++half) {
      if (letter != (half == 0 ? Letter::X : Letter::Z))
        std::ranges::copy(generator.support(), std::back_inserter(site.marks[half]));
    }
  });
}

}  // namespace

Layer layer_of(std::span<const Gate* const> gates, std::size_t qubits) {
  Layer layer{std::vector<Layer::Site>(qubits)};
  for (const Gate* gate : gates) {
    for (const PauliString& axis : axes_of(*gate)) {
      axis.for_each_letter([&](Qubit qubit, Letter letter) {
        Layer::Site& site = layer.sites[qubit];
        site.axis = site.role == Role::idle || site.axis == letter ? letter : Letter::I;
        site.role = Role::axis;
      });
    }
    const std::vector<Qubit> own = gate->qubits.empty() ? gate->generator.support() : gate->qubits;
    for (const Qubit qubit : own) {
      std::ranges::remove_copy(own, std::back_inserter(layer.sites[qubit].others), qubit);
    }
  }
  std::vector<bool> seen(qubits);
  const auto has_axis = [&](Qubit qubit) { return layer.sites[qubit].axis != Letter::I; };
  for (Qubit first = 0; first < qubits; ++first) {
    std::vector<Qubit>& others = layer.sites[first].others;
    std::ranges::sort(others);
    others.erase(std::unique(others.begin(), others.end()), others.end());
    if (seen[first] || layer.sites[first].role == Role::idle) continue;
    const std::vector<Qubit> members = component_of(layer, first, seen);
    const bool has_axes = std::ranges::all_of(members, has_axis);
    const Role role = has_axes ? (members.size() == 1 ? Role::axis : Role::coupled)
                               : (members.size() <= kLargestBlock ? Role::block : Role::tangled);
    for (const Qubit qubit : members) {
      Layer::Site& site = layer.sites[qubit];
      site.role = role;
      if (role == Role::block) std::erase(site.others = members, qubit);
    }
  }
  for (const Gate* gate : gates) add_marks(layer, gate->generator);
  return layer;
}

}  // namespace paulium::engine
