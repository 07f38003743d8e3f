#include "loop/frozen_qubits.hpp"

#include "sums/expectation.hpp"

namespace paulium::engine {
namespace {

bool thaws(const Operation& operation, Qubit qubit, Letter axis) {
  if (operation.kind == Operation::Kind::rotation) return operation.generator[qubit] != axis;
  const PauliString letter(axis, qubit);
  if (!operation.tableau) {
    bool commutes = true;
    operation.for_each_move([&](const PauliString& move) { commutes &= move.commutes(letter); });
    return !commutes;
  }
  return (*operation.tableau)(letter).string != letter;
}

}  // namespace

FrozenQubits::FrozenQubits(const Program& program, const ProductState& state) : state_(state) {
  for (std::size_t k = program.size(); k-- > 0;) {
    program[k].for_each_qubit([&](Qubit qubit) {
      if (!frozen_from_.contains(qubit) && thaws(program[k], qubit, state.axis(qubit))) {
        frozen_from_.emplace(qubit, k + 1);
      }
    });
  }
}

std::vector<Word> FrozenQubits::mask(const Layout& layout, std::size_t next) const {
  std::vector<Word> bits;
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    const Qubit qubit = layout.qubits()[slot];
    const auto found = frozen_from_.find(qubit);
    if (qubit == Layout::kFree || (found != frozen_from_.end() && found->second > next)) continue;
    if (state_.axis(qubit) == Letter::I) continue;
    bits.resize(layout.words());
    bits[slot / kQubitsPerWord] |= axis_bits(state_.axis(qubit), slot);
  }
  return bits;
}

}  // namespace paulium::engine
