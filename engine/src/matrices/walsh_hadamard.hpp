// The strings with the same X bits fill one generalised diagonal of a matrix, whose entries are the
// Walsh-Hadamard transform of their coefficients.
#pragma once

#include <cstddef>
#include <span>

#include "paulium/algebra/labels.hpp"

namespace paulium::engine {

inline void walsh_hadamard(std::span<Complex> values) {
  for (std::size_t half = 1; half < values.size(); half *= 2) {
    for (std::size_t start = 0; start < values.size(); start += 2 * half) {
      for (std::size_t k = start; k < start + half; ++k) {
        const Complex difference = values[k] - values[k + half];
        values[k] += values[k + half];
        values[k + half] = difference;
      }
    }
  }
}

}  // namespace paulium::engine
