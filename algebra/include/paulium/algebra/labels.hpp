// Operators written as text.
#pragma once

#include <complex>
#include <string_view>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium {

using Complex = std::complex<double>;

struct Term {
  PauliString string;
  Complex coefficient;
};

/// Reads "XIZ" or "X0 Z2", in either letter case. Throws std::invalid_argument with the cause.
PauliString parse_label(std::string_view label);

/// Reads a sum such as "0.5 X0 Z2 - 1.2 Y1 + (1+2j) I". Repeated labels are not merged.
std::vector<Term> parse_terms(std::string_view text);

}  // namespace paulium
