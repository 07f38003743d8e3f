#include "methods/propagation/compiled_circuit.hpp"

#include "rules/truncation.hpp"

namespace paulium::engine {

CompileSettings compile_settings(const Options& options) {
  // `Spill` makes up for at most half.
  const std::size_t quarters = options.spill.empty() ? 3 : 2;
  return {.heisenberg = options.picture == Picture::heisenberg,
          // Which gates can be seen to commute depends on how the modes are numbered.
          .reorder = options.reorder && options.weight != Weight::majorana,
          .reads = Truncation(options).shortcuts().reads,
          .most_bytes = options.max_memory ? std::optional(*options.max_memory / 4 * quarters)
                                           : std::nullopt};
}

CompiledCircuit::CompiledCircuit(const Circuit& circuit, const Options& options,
                                 const State* target,
                                 std::shared_ptr<const SymmetricCircuit> symmetric)
    : traits(traits_of(circuit)),
      circuit_(circuit),
      target_(target),
      symmetric_(std::move(symmetric)),
      settings_(compile_settings(options)),
      may_skip_(target != nullptr && !Truncation(options).shortcuts().cuts_between_stages),
      small_angles_(circuit) {}

void CompiledCircuit::share(const Options& options) {
  if (options.checkpoint.empty()) frozen_qubits();
}

const std::shared_ptr<const Program>& CompiledCircuit::program() {
  if (program_) return program_;
  return program_ = std::make_shared<Program>(symmetric_ ? symmetric_->compile(settings_, layers_)
                                                         : compile(circuit_, settings_));
}

const std::shared_ptr<const FrozenQubits>& CompiledCircuit::frozen_qubits() {
  return frozen_ ? *frozen_ : frozen_.emplace(frozen_qubits_in(*program()));
}

std::shared_ptr<const FrozenQubits> CompiledCircuit::frozen_qubits_in(const Program& rest) const {
  const auto* product = may_skip_ ? std::get_if<ProductState>(&target_->kind()) : nullptr;
  return product != nullptr ? std::make_shared<FrozenQubits>(rest, *product) : nullptr;
}

void CompiledCircuit::describe(const StageLoop& loop, Snapshot& snapshot) const {
  symmetric_ ? loop.describe_place(snapshot) : loop.describe(snapshot);
}

void CompiledCircuit::restore(StageLoop& loop, Archive& saved) {
  if (saved.sums.size() != 1) WordStream::refuse();
  if (symmetric_)
    return loop.restore_in(program(), std::move(saved.sums[0]), saved.stream, frozen_qubits());
  loop.restore(std::move(saved.sums[0]), saved.stream,
               [&](const Program& rest) { return frozen_qubits_in(rest); });
}

Word CompiledCircuit::digest(Run& run) {
  if (!digest_) {
    Digest digest(run);
    digest.add(circuit_);
    if (symmetric_) digest.add(symmetric_->symmetry->group);
    digest_ = digest.value();
  }
  return *digest_;
}

}  // namespace paulium::engine
