#pragma once

#include <memory>
#include <optional>

#include "loop/circuit_traits.hpp"
#include "loop/frozen_qubits.hpp"
#include "methods/propagation/small_angles.hpp"
#include "schedule/compile.hpp"
#include "sums/agreement.hpp"

namespace paulium::engine {

CompileSettings compile_settings(const Options& options);

/// What all the runs of one call need to know of its circuit. Each part is made once, when first
/// asked for, so a run that resumes compiles nothing. It refers to the circuit and the state.
class CompiledCircuit {
 public:
  /// With a `target`, runs may skip terms that cannot contribute to its expectation value.
  CompiledCircuit(const Circuit& circuit, const Options& options, const State* target = nullptr);

  const Circuit& circuit() const { return circuit_; }
  CircuitTraits traits() const { return traits_; }
  const State* target() const { return target_; }

  const std::shared_ptr<const Program>& program();
  /// Null if no term may be skipped.
  const std::shared_ptr<const FrozenQubits>& frozen_qubits();
  /// The same for the part of the program that a checkpoint holds.
  std::shared_ptr<const FrozenQubits> frozen_qubits_in(const Program& rest) const;
  Word digest(Run& run);
  SmallAngles& small_angles() { return small_angles_; }

 private:
  const Circuit& circuit_;
  CircuitTraits traits_;
  const State* target_;
  CompileSettings settings_;
  bool may_skip_;
  std::shared_ptr<const Program> program_;
  std::shared_ptr<const FrozenQubits> frozen_;
  std::optional<Word> digest_;
  SmallAngles small_angles_;
};

}  // namespace paulium::engine
