#include "sums/expectation.hpp"

#include <stdexcept>

#include "kernels/strings.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

State::State(std::string_view letters) : letters_(letters) {
  const std::size_t bad = letters_.find_first_not_of("01+-rl");
  if (letters_.empty()) throw std::invalid_argument("state is empty: use 0, 1, +, -, r or l");
  if (bad != std::string::npos) {
    throw std::invalid_argument("state: the character for qubit " + std::to_string(bad) +
                                " is not 0, 1, +, -, r or l");
  }
}

Width State::width() const { return letters_.size() == 1 ? Width{} : Width{letters_.size(), true}; }

Letter State::axis(Qubit qubit) const {
  const char c = character(qubit);
  if (c == '0' || c == '1') return Letter::Z;
  return c == '+' || c == '-' ? Letter::X : Letter::Y;
}

bool State::negative(Qubit qubit) const {
  const char c = character(qubit);
  return c == '1' || c == '-' || c == 'l';
}

Complex PauliSum::expectation(const State& state) const {
  return comm().together([&] {
    engine::check_state_fits(state, width());
    engine::Run run(comm());
    engine::Agreement(run, "PauliSum.expectation").add("states", state).check();
    return engine::evaluate(run, data_->layout, *data_->terms, state);
  });
}

namespace engine {

void check_state_fits(const State& state, Width width) {
  const std::size_t qubits = state.width().qubits;
  if (state.width().fixed && (width.fixed ? qubits != width.qubits : qubits < width.qubits)) {
    throw std::invalid_argument("widths do not match: state has " + std::to_string(qubits) +
                                " qubits, but " + std::to_string(width.qubits) + " are needed");
  }
}

Complex evaluate(Run& run, const Layout& layout, const Terms& terms, const State& state) {
  std::vector<Word> axes(layout.words());
  std::vector<Word> negative(layout.words());
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    const Qubit qubit = layout.qubits()[slot];
    if (qubit == Layout::kFree || (state.width().fixed && qubit >= state.width().qubits)) continue;
    axes[slot / kQubitsPerWord] |= axis_bits(state.axis(qubit), slot);
    if (state.negative(qubit)) negative[slot / kQubitsPerWord] |= letter_bits(Letter::X, slot);
  }
  const Strings<0> strings(layout.words());
  auto parts = fold_rows(run, terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
    if (strings.is_misaligned(row, axes.data())) return;
    Word flips = 0;
    for (std::size_t w = 0; w < axes.size(); ++w) flips ^= occupied_bits(row[w]) & negative[w];
    const Complex value = coefficient(row, terms.shape);
    sum.add(parity(flips) == 0 ? value : -value);
  });
  return total(run, parts);
}

}  // namespace engine
}  // namespace paulium
