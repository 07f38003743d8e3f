#pragma once

#include <deque>
#include <memory>
#include <span>

#include "paulium/engine/pauli_sum.hpp"
#include "schedule/compile.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::engine {

/// What an operator meets at the end of a circuit.
struct Readouts {
  std::span<const State> states;
  std::span<const PauliSum> overlaps{};
  /// Whether it meets the whole circuit again first.
  bool repeats = false;
};

/// A circuit in layers, of which the first are invariant. Wherever only those and the readouts are
/// left to meet, a string may be replaced by any of its images.
class SymmetricCircuit {
 public:
  /// Collective. Null if the options have no symmetry, or only the identity. Throws BadArgument for
  /// one that the inputs lack.
  static std::shared_ptr<const SymmetricCircuit> of(const Circuit& circuit,
                                                    const Readouts& readouts,
                                                    const Options& options);

  /// The gates of the layers.
  std::vector<Gate> gates;
  /// Where each invariant layer starts among them, and where the last ends.
  std::vector<std::size_t> starts;
  std::shared_ptr<const SymmetryInUse> symmetry;

  /// With a merge before each layer that can split a term. Those refer to `layers`.
  Operations compile(CompileSettings settings, std::deque<Layer>& layers) const;
};

/// One operator's orbits, if its circuit has a symmetry.
struct OperatorOrbits {
  /// Collective. It refers to the run.
  OperatorOrbits(Run& run, const SymmetricCircuit* circuit, const PauliSum& given);

  /// Null without a symmetry.
  std::unique_ptr<Orbits> orbits;
  /// Where the whole circuit allows it, its strings have been moved together.
  PauliSum op;
};

}  // namespace paulium::engine
