#pragma once

#include "loop/stage_loop.hpp"
#include "methods/ground/excitations.hpp"
#include "methods/ground/flow_record.hpp"

namespace paulium::engine {

/// Rotates a real Hamiltonian, under one threshold, until |0...0⟩ is as near its ground state as
/// that allows. Its methods are collective.
class Flow {
 public:
  Flow(Run& run, const PauliSum& hamiltonian, double threshold);

  /// From the Hamiltonian.
  void start();
  /// In place of that, from what `terms` and the record were.
  void restore(RawSum terms, FlowRecord saved);
  /// One batch of rotations.
  void step();

  const RawSum& terms() const { return terms_; }

  FlowRecord record;

 private:
  RotationBatch choose_batch();
  void look();
  void record_point(double energy);

  Run& run_;
  PauliSum hamiltonian_;
  double norm_;
  /// That the Hamiltonian acts on. No batch has more rotations.
  std::size_t qubits_;
  Truncation truncation_;
  StageLoop loop_;
  double first_energy_;
  RawSum terms_;
  std::size_t size_ = 0;
  Excitations excitations_;
};

}  // namespace paulium::engine
