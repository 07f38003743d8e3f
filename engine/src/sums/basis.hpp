#pragma once

#include <array>
#include <cstddef>

#include "paulium/engine/state.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// i^k, which multiplies exactly.
inline Complex i_to_the(unsigned k) {
  constexpr std::array<Complex, 4> kPowers{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  return kPowers[k % 4];
}

/// A string on the bits of an index: P|r> = phase (-1)^(z·r) |r ^ x>.
struct BasisAction {
  BasisAction(const Layout& layout, const Word* row, std::size_t qubits, BitOrder order) {
    layout.for_each_letter(row, [&](Qubit qubit, Letter letter) {
      const Word bit = Word{1} << (order == BitOrder::big ? qubits - 1 - qubit : qubit);
      if (letter != Letter::Z) x |= bit;
      if (letter != Letter::X) z |= bit;
    });
    phase = i_to_the(count_bits(x & z));
  }

  double sign(Word index) const { return 1 - 2 * static_cast<double>(parity(z & index)); }

  Word x = 0;
  Word z = 0;
  Complex phase;
};

/// Without the checks for NaN that make the operator slow.
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace paulium::engine
