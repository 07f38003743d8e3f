#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>

#include "loop/circuit_traits.hpp"
#include "methods/centered/fusion.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// How an operator enters a centered circuit.
struct CenteredEntry {
  /// They take each qubit's Pauli matrices into its basis.
  std::vector<CenteredMap> maps{};
  std::shared_ptr<const Program> program{};
  /// Where the operator then goes on in the circuit's program.
  std::size_t position = 0;
  /// See `Reading`.
  double gain = 1;
};

/// Repeats of a circuit, in the bases that follow one state through them. All the runs of a call
/// share it, whatever their operator, final time and threshold.
class CenteredCircuit {
 public:
  /// Collective. Throws BadArgument for a gate or a state that the basis does not take.
  CenteredCircuit(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                  const State& state, const Options& options, const Comm& comm);
  CenteredCircuit(const CenteredCircuit&) = delete;
  CenteredCircuit& operator=(const CenteredCircuit&) = delete;

  /// For an operator on these of the observed qubits, after this many steps. It refers to this
  /// circuit.
  CenteredEntry entry(std::span<const Qubit> qubits, std::size_t steps) const;
  /// Of all the steps. It leaves only the value, as the identity's coefficient.
  const std::shared_ptr<const Program>& program() const { return program_; }

  const Circuit& step() const { return step_; }
  /// Null without a symmetry.
  const SymmetricCircuit* symmetric() const { return symmetric_.get(); }
  /// Of the circuit and its bases, if ranks or a checkpoint need one.
  Word digest() const { return digest_; }
  /// Roughly.
  std::size_t bytes() const;

  CircuitTraits traits;

 private:
  /// A qubit's bases, each with the number of fused gates after which it begins.
  using History = std::vector<std::pair<std::size_t, const SiteBasis*>>;

  void find_bases(std::vector<Spin> means, const ProductState& state);
  void make_program();

  const Circuit& step_;
  std::shared_ptr<const SymmetricCircuit> symmetric_;
  /// Of every merge.
  Layer layer_;
  Word digest_ = 0;
  std::vector<Qubit> observed_;
  FusedCircuit fused_;
  std::deque<SiteBasis> bases_;
  std::unordered_map<Qubit, History> histories_;
  std::vector<CenteredMap> maps_;
  std::shared_ptr<const Program> program_;
  /// After each number of fused gates.
  std::vector<StringNorm> norms_;
};

/// Throws BadArgument unless it is one.
const ProductState& require_product(const State& state);

}  // namespace paulium::engine
