#include "paulium/algebra/weight.hpp"

namespace paulium {

std::size_t weight_of(const PauliString& string, Weight weight) {
  if (weight == Weight::pauli) return string.weight();
  std::size_t unpaired = 0;
  for (const auto& piece : string.pieces()) unpaired += count_bits(piece.bits & kLowHalf);
  if (weight == Weight::xy) return unpaired;

  // Each unpaired mode puts a Z on all below it. A Z that is left over, or missing, is a pair.
  std::size_t above = unpaired;
  std::size_t pairs = 0;
  std::size_t next = 0;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    if (above % 2 == 1) pairs += qubit - next;
    next = qubit + 1;
    if (letter != Letter::Z) {
      --above;
    } else if (above % 2 == 0) {
      ++pairs;
    }
  });
  return unpaired + 2 * pairs;
}

}  // namespace paulium
