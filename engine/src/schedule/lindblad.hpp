#pragma once

#include <span>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

/// The product of `pauli_lindblad` gates as few channels. The rates of equal generators add up, and
/// all generators within one pair of qubits make one channel.
std::vector<Noise> merge_lindblad(std::span<const Gate> gates);

/// Whether the circuit has a negative rate, and so may enlarge an error.
bool magnifies(const Circuit& circuit);

/// The logarithm of the most that noise can multiply the norm of an operator by. It is 0 for a
/// physical channel.
double log_gain(const Noise& noise);

}  // namespace paulium::engine
