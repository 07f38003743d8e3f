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
                                 const State* target)
    : circuit_(circuit),
      traits_(traits_of(circuit)),
      target_(target),
      settings_(compile_settings(options)),
      may_skip_(target != nullptr && !Truncation(options).shortcuts().cuts_between_stages),
      small_angles_(circuit) {}

const std::shared_ptr<const Program>& CompiledCircuit::program() {
  if (!program_) program_ = std::make_shared<Program>(compile(circuit_, settings_));
  return program_;
}

const std::shared_ptr<const FrozenQubits>& CompiledCircuit::frozen_qubits() {
  if (!frozen_) frozen_ = frozen_qubits_in(*program());
  return frozen_;
}

std::shared_ptr<const FrozenQubits> CompiledCircuit::frozen_qubits_in(const Program& rest) const {
  const auto* product = may_skip_ ? std::get_if<ProductState>(&target_->kind()) : nullptr;
  return product != nullptr ? std::make_shared<FrozenQubits>(rest, *product) : nullptr;
}

Word CompiledCircuit::digest(Run& run) {
  if (!digest_) {
    Digest digest(run);
    digest.add(circuit_);
    digest_ = digest.value();
  }
  return *digest_;
}

}  // namespace paulium::engine
