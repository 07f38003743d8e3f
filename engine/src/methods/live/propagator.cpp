#include "paulium/engine/propagator.hpp"

#include <algorithm>

#include "methods/live/live_operator.hpp"

namespace paulium {

Propagator::Propagator(PauliSum op, const Options& options)
    : live_(std::make_unique<engine::LiveOperator>(std::move(op), options)) {}
Propagator::Propagator(Propagator&&) noexcept = default;
Propagator& Propagator::operator=(Propagator&&) noexcept = default;
Propagator::~Propagator() = default;

engine::LiveOperator& Propagator::live() const {
  if (!live_) throw std::logic_error("the Propagator has been moved to another");
  return *live_;
}

Propagator& Propagator::apply(const Circuit& circuit) { return live().apply(circuit), *this; }

Propagator& Propagator::apply(const Gate& gate) {
  return live().comm().together([&] {
    Width width = live().width();
    if (!width.fixed) {
      width.qubits = std::max(width.qubits, gate.generator.num_qubits());
      for (const Qubit qubit : gate.qubits)
        width.qubits = std::max(width.qubits, qubit + std::size_t{1});
    }
    live().apply(Circuit(width.qubits).append(gate));
  }),
         *this;
}

std::size_t Propagator::num_qubits() const { return live().width().qubits; }
std::size_t Propagator::size() { return live().size(); }
Complex Propagator::expectation(const State& state) { return live().expectation(state); }
PauliSum Propagator::op() { return live().op(); }
Outcome Propagator::outcome() { return live().outcome(); }

void Propagator::for_each_block(const BlockVisitor& visit, int threads) {
  live().for_each_block(visit, threads);
}

}  // namespace paulium
