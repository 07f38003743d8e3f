// A circuit as the centered basis takes it: within the light cone, and as gates on two or three
// qubits that include all the others.
#pragma once

#include <memory>
#include <vector>

#include "methods/symmetry/symmetric_circuit.hpp"
#include "paulium/algebra/circuit.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

struct FusedGate {
  std::vector<Qubit> qubits;
  /// In the Heisenberg picture. Equal ones are shared.
  std::shared_ptr<const Transfer> matrix;
  /// The gates of the circuit from its first to the next fused gate's first.
  std::size_t gates = 0;
};

/// A time at which values are taken.
struct Reading {
  /// The fused gates before it.
  std::size_t gates = 0;
  /// For each observed qubit: the one-qubit gates that follow those.
  std::vector<std::shared_ptr<const Transfer>> rests{};
  /// The most that inverse noise can have enlarged a value by.
  double gain = 1;
};

struct FusedCircuit {
  std::vector<FusedGate> gates;
  /// After 0, 1, ... steps.
  std::vector<Reading> readings;
  /// Under a symmetry, in rising order: the numbers of gates after which the state is invariant.
  std::vector<std::size_t> merges;
  /// Roughly, of the matrices.
  std::size_t bytes = 0;
};

/// Whether all are on three qubits or fewer.
bool has_local_gates(const Circuit& circuit);
/// Throws BadArgument, naming the gate, if not.
void require_local_gates(const Circuit& circuit);

/// Of `steps` repeats, for operators whose strings have only bits of `observed`. It keeps to the
/// run's `reorder` and `max_memory`. Each gate will take `bytes_of_gate` beside its matrix. If the
/// step is `symmetric`, images may lie anywhere, and so all its gates are taken.
FusedCircuit fuse(Run& run, const Circuit& step, const SymmetricCircuit* symmetric,
                  std::size_t steps, const PauliString& observed, std::size_t bytes_of_gate);

}  // namespace paulium::engine
