#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "loop/stage_loop.hpp"
#include "methods/propagation/small_angles.hpp"
#include "methods/symmetry/symmetric_circuit.hpp"
#include "schedule/compile.hpp"
#include "sums/agreement.hpp"

namespace paulium::engine {

CompileSettings compile_settings(const Options& options);

/// What all the runs of one call need to know of its circuit. Each part is made once, when first
/// asked for, so a run that resumes compiles nothing. It refers to the circuit and the state.
class CompiledCircuit {
 public:
  /// With a `target`, runs may skip terms that cannot contribute to its expectation value.
  CompiledCircuit(const Circuit& circuit, const Options& options, const State* target = nullptr,
                  std::shared_ptr<const SymmetricCircuit> symmetric = nullptr);

  const Circuit& circuit() const { return circuit_; }
  const State* target() const { return target_; }
  /// Null without a symmetry.
  const SymmetricCircuit* symmetric() const { return symmetric_.get(); }

  /// Makes now what runs side by side would make at once.
  void share(const Options& options);
  const std::shared_ptr<const Program>& program();
  /// Null if no term may be skipped.
  const std::shared_ptr<const FrozenQubits>& frozen_qubits();
  /// The same for another program, such as the part that a checkpoint holds.
  std::shared_ptr<const FrozenQubits> frozen_qubits_in(const Program& rest) const;
  /// For a checkpoint. It holds the rest of the program, unless that has merges.
  void describe(const StageLoop& loop, Snapshot& snapshot) const;
  void restore(StageLoop& loop, Archive& saved);
  Word digest(Run& run);
  SmallAngles& small_angles() { return small_angles_; }

  CircuitTraits traits;

 private:
  const Circuit& circuit_;
  const State* target_;
  std::shared_ptr<const SymmetricCircuit> symmetric_;
  std::deque<Layer> layers_;
  CompileSettings settings_;
  bool may_skip_;
  std::shared_ptr<const Program> program_;
  std::optional<std::shared_ptr<const FrozenQubits>> frozen_;
  std::optional<Word> digest_;
  SmallAngles small_angles_;
};

}  // namespace paulium::engine
