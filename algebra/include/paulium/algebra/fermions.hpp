// Fermions under Jordan-Wigner: qubit q is mode q, and 1 is occupied.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "paulium/algebra/labels.hpp"

namespace paulium {

/// Z...Z X or Z...Z Y, with that letter on the mode's qubit.
PauliString majorana(Qubit mode, Letter letter);

/// The terms of `sum` times the mode's annihilator, or its creator. Equal strings are not merged.
std::vector<Term> times_ladder(std::span<const Term> sum, Qubit mode, bool creates);

/// G = 2i (T - T†), where T = a†_a a†_b a_j a_i takes the modes (i, j) to (a, b), so that
/// exp(-i angle G / 2) = exp(angle (T - T†)). Its strings commute, and are in canonical order.
/// Throws std::invalid_argument.
std::vector<Term> excitation_generator(std::span<const std::int64_t> occupied,
                                       std::span<const std::int64_t> empty, std::size_t num_modes);

}  // namespace paulium
