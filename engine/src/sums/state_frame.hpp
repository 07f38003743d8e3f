#pragma once

#include <vector>

#include "paulium/engine/state.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// Null unless each qubit points along an axis, as in a product of "01+-rl".
const ProductState* on_axes(const State& state);
/// Whether it is a product of 0 and 1.
bool is_basis_state(const State& state);

/// Renames the letters of each qubit so that a state on the axes becomes |0...0⟩. The axis becomes
/// Z, and the two that follow it in cyclic order become X and Y. For a basis state, that is
/// conjugation by X gates.
class StateFrame {
 public:
  StateFrame(const Layout& layout, const ProductState& state);

  /// Writes a row's string in the frame, and returns its sign there.
  double enter(const Word* row, Word* to) const {
    Word negated = 0;
    for (std::size_t w = 0; w < masks_.size(); ++w) {
      const auto [on_x, on_y, reversed] = masks_[w];
      const Word x = row[w] & kLowHalf;
      const Word z = row[w] >> 32;
      const Word new_z = (z & ~on_y) ^ (x & (on_x | on_y));
      to[w] = ((x & ~on_x) ^ (z & (on_x | on_y))) | new_z << 32;
      negated ^= new_z & reversed;
    }
    return parity(negated) != 0 ? -1 : 1;
  }

  /// The string, with its sign, that has these letters in the frame.
  static PauliProduct leave(const PauliString& string, const ProductState& state);

 private:
  /// Of slots, in the low half.
  struct Masks {
    Word on_x = 0;
    Word on_y = 0;
    Word reversed = 0;
  };
  std::vector<Masks> masks_;
};

}  // namespace paulium::engine
