#pragma once

#include <array>
#include <functional>
#include <vector>

#include "paulium/engine/state.hpp"
#include "runtime/exact_sum.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Throws std::invalid_argument if the state's qubits are not the operator's.
void check_state_fits(const State& state, Width width);

/// The bits of a row that decide whether its letter on a slot anticommutes with `axis`.
inline Word axis_bits(Letter axis, Slot slot) { return swap_halves(letter_bits(axis, slot)); }

/// How a product state sees the rows of a layout.
struct StateAxes {
  /// A string that is `misaligned` with it has the value 0.
  std::vector<Word> mask;
  /// Factors are taken in this order, because rounding must not depend on the slots.
  std::vector<Qubit> qubits{};
};
StateAxes axes_of(const Layout& layout, const ProductState& state);

/// The value of each `Letter` on one qubit.
inline std::array<double, 4> letter_values(const Bloch& vector) {
  return {1, vector[0], vector[2], vector[1]};
}

/// The expectation value of the string of one of these rows, where it lies now. It refers to the
/// layout and the state.
std::function<double(const Word*)> string_values(Run& run, const Layout& layout, const Terms& terms,
                                                 const State& state);

/// For terms that may be on disk: calls `visit` on parts of them that `string_values` can take.
void for_each_part(const Run& run, const Terms& terms, const State& state,
                   const std::function<void(const Terms&)>& visit);

/// Adds `factor` times the expectation value of this rank's rows.
void add_values(Run& run, const Layout& layout, const Terms& terms, const State& state,
                double factor, ExactComplexSum& total);

/// Collective. The expectation value of the rows of all ranks, summed exactly.
Complex evaluate(Run& run, const Layout& layout, const Terms& terms, const State& state);

}  // namespace paulium::engine
