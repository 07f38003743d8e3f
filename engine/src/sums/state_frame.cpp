#include "sums/state_frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace paulium::engine {
namespace {

constexpr std::array kAxes{Letter::X, Letter::Y, Letter::Z};

/// Of a vector on an axis: its place in `kAxes`, and whether it points the other way.
std::pair<std::size_t, bool> direction_of(const Bloch& vector) {
  const std::size_t axis = vector[0] != 0 ? 0 : vector[1] != 0 ? 1 : 2;
  return {axis, vector[axis] < 0};
}

template <class Test>
const ProductState* product_with(const State& state, Test test) {
  const auto* product = std::get_if<ProductState>(&state.kind());
  if (product == nullptr) return nullptr;
  for (Qubit qubit = 0; qubit < std::max<std::size_t>(product->width().qubits, 1); ++qubit) {
    const Bloch& vector = (*product)[qubit];
    if (std::ranges::count(vector, 0.0) != 2 || !test(vector)) return nullptr;
  }
  return product;
}

}  // namespace

const ProductState* on_axes(const State& state) {
  return product_with(state, [](const Bloch& v) { return std::abs(v[0] + v[1] + v[2]) == 1; });
}

bool is_basis_state(const State& state) {
  return product_with(state, [](const Bloch& v) { return std::abs(v[2]) == 1; }) != nullptr;
}

StateFrame::StateFrame(const Layout& layout, const ProductState& state) : masks_(layout.words()) {
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    if (layout.qubits()[slot] == Layout::kFree) continue;
    const auto [axis, reversed] = direction_of(state[layout.qubits()[slot]]);
    const Word bit = letter_bits(Letter::X, slot);
    Masks& masks = masks_[slot / kQubitsPerWord];
    masks.on_x |= axis == 0 ? bit : 0;
    masks.on_y |= axis == 1 ? bit : 0;
    masks.reversed |= reversed ? bit : 0;
  }
}

PauliProduct StateFrame::leave(const PauliString& string, const ProductState& state) {
  PauliProduct real;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    const auto [axis, reversed] = direction_of(state[qubit]);
    const auto place = static_cast<std::size_t>(std::ranges::find(kAxes, letter) - kAxes.begin());
    real.string.set(qubit, kAxes.at((place + axis + 1) % 3));
    if (reversed && letter != Letter::X) real.phase ^= 2;
  });
  return real;
}

}  // namespace paulium::engine
