#include "paulium/engine/taper.hpp"

#include <cmath>
#include <stdexcept>

#include "methods/chemistry/sector.hpp"
#include "passes/filter.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Collective. Counts the terms that leave the sector.
PauliSum within(Run& run, const Sector& sector, const PauliSum& op, Dropped& outside) {
  const SumData& data = op.data();
  const Layout layout = Layout::identity(sector.kept().size());
  const RowShape from = data.terms->shape;
  const RowShape to{layout.words(), from.numbers};
  Terms rows{to};
  for_each_row(*data.terms, [&](const Word* row) {
    InterruptHook::poll();
    const PauliString string = data.layout.unpack(row);
    if (!sector.holds(string)) return outside.add(size_of(row, from));
    const auto [image, phase] = sector.image(string);
    Word* const mapped = rows.add_row();
    layout.pack(image, mapped);
    set_coefficient(mapped, to, (phase == 0 ? 1.0 : -1.0) * coefficient(row, from));
  });
  return make_sum(run, {sector.kept().size(), true}, layout,
                  merge_in_no_order(run, std::move(rows)));
}

}  // namespace

Tapered taper(const PauliSum& op, std::string_view state, double threshold) {
  return op.comm().together([&] {
    if (state.empty() || state.find_first_not_of("01") != std::string_view::npos)
      throw std::invalid_argument("taper: state must be a basis state, of 0's and 1's");
    check_state_fits(state, op.width());
    const std::string bits =
        state.size() == 1 ? std::string(op.num_qubits(), state[0]) : std::string(state);
    Run run({.threshold = threshold}, op.comm());
    Agreement(run, "taper").add("operators", op).add("states", state).add_options().check();
    Tapered tapered;
    tapered.sector = std::make_shared<Sector>(run, op, bits, threshold);
    Truncation truncation;
    tapered.op = within(run, *tapered.sector, op, truncation.dropped);
    static_cast<Outcome&>(tapered) = outcome_of(run, truncation);
    tapered.qubits = tapered.sector->kept();
    for (const Qubit qubit : tapered.qubits) tapered.state += bits[qubit];
    // With no qubit left, any state will do.
    if (tapered.state.empty()) tapered.state = "0";
    return tapered;
  });
}

PauliSum Tapered::apply(const PauliSum& other) const {
  return other.comm().together([&] {
    common_width(other.width(), {sector->num_qubits(), true});
    agree_on("Tapered.apply", other, op, std::string_view(state), qubits);
    Run run(other.comm());
    Dropped outside;
    return within(run, *sector, other, outside);
  });
}

Circuit Tapered::apply(const Circuit& circuit) const {
  common_width({circuit.num_qubits(), true}, {sector->num_qubits(), true});
  Circuit smaller(qubits.size());
  for (const Gate& gate : circuit.gates()) {
    InterruptHook::poll();
    if (gate.kind != GateKind::rotation || !sector->holds(gate.generator)) {
      throw std::invalid_argument(
          "only rotations that keep the symmetries can be tapered, but gate " +
          std::to_string(smaller.size()) + " is " +
          (gate.kind == GateKind::rotation ? "about " + gate.generator.sparse_label()
                                           : std::string(gate_name(gate.kind))));
    }
    const auto [image, phase] = sector->image(gate.generator);
    smaller.pauli_rotation(phase == 0 ? gate.angle : -gate.angle, image);
  }
  return smaller;
}

}  // namespace paulium
