#pragma once

#include <algorithm>
#include <cstdint>

#include "paulium/algebra/weight.hpp"

namespace paulium::engine {

/// Which property of a string a rule reads.
enum class StringProperty : std::uint8_t {
  nothing,
  /// Which qubits have a letter other than I.
  support,
  /// Which have an X or a Y.
  flips,
  majorana_weight,
  letters,
};

/// What two rules read between them.
inline StringProperty combined(StringProperty a, StringProperty b) {
  if (a == StringProperty::nothing || a == b) return b;
  return b == StringProperty::nothing ? a : StringProperty::letters;
}

inline constexpr std::uint32_t kUnknownChange = UINT32_MAX;

/// The most by which a rotation about this string can change the weight that the rule sees.
inline std::size_t weight_change(StringProperty reads, const PauliString& generator) {
  switch (reads) {
    case StringProperty::nothing:
      return 0;
    case StringProperty::support:
      // One qubit at least has a letter before and after.
      return std::max<std::size_t>(generator.weight(), 1) - 1;
    case StringProperty::flips:
      return weight_of(generator, Weight::xy);
    case StringProperty::majorana_weight: {
      // An even string shares an odd number of operators with those that it rotates.
      const std::size_t weight = weight_of(generator, Weight::majorana);
      return weight % 2 == 0 && weight > 0 ? weight - 2 : weight;
    }
    default:
      return kUnknownChange;
  }
}

}  // namespace paulium::engine
