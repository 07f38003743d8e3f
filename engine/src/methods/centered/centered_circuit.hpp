#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>

#include "methods/centered/fusion.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// A program, and those of its maps that no other has.
struct CenteredProgram {
  std::vector<CenteredMap> entry;
  std::shared_ptr<const Program> program;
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

  /// For an operator on these of the observed qubits, in rising order, after this many steps. It
  /// takes Pauli strings, and leaves only the value, as the identity's coefficient. It refers to
  /// this circuit.
  CenteredProgram program(std::span<const Qubit> qubits, std::size_t steps) const;

  const Circuit& step() const { return step_; }
  /// Of the circuit and its bases, if ranks or a checkpoint need one.
  Word digest() const { return digest_; }
  /// Roughly, with one program.
  std::size_t bytes() const;

 private:
  /// A qubit's bases, each with the number of fused gates after which it begins.
  using History = std::vector<std::pair<std::size_t, const SiteBasis*>>;

  void find_bases(std::span<const Spin> means, const ProductState& state);

  const Circuit& step_;
  Word digest_ = 0;
  std::vector<Qubit> observed_;
  FusedCircuit fused_;
  std::deque<SiteBasis> bases_;
  std::unordered_map<Qubit, History> histories_;
  std::vector<CenteredMap> maps_;
  /// After each number of fused gates.
  std::vector<StringNorm> norms_;
};

/// Throws BadArgument unless it is one.
const ProductState& require_product(const State& state);

}  // namespace paulium::engine
