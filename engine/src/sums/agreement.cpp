#include "sums/agreement.hpp"

#include <stdexcept>
#include <string>

#include "paulium/engine/propagate.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

Word hash_of_terms(Run& run, const SumData& data) {
  std::call_once(data.hashed, [&] {
    Word total = 0;
    fold_rows(run, *data.terms, total, [&](Word& part, const Word* row) {
      const Complex value = coefficient(row, data.terms->shape);
      part +=
          mix(mix(portable_hash(data.layout, row), as_word(value.real())), as_word(value.imag()));
    }).for_each([&](Word part) { total += part; });
    data.hash = total;
  });
  return transport::reduced(data.comm, data.hash, transport::Reduction::sum);
}

}  // namespace

void Digest::add(std::string_view text) {
  for (const char c : text) add(static_cast<unsigned char>(c));
  add(text.size());
}

void Digest::add(const PauliString& string) {
  for (const auto& [index, bits] : string.pieces()) {
    add(index);
    add(bits);
  }
  add(string.pieces().size());
}

void Digest::add(const Circuit& circuit) {
  add(circuit.num_qubits());
  for (const Gate& gate : circuit.gates()) {
    add(gate_name(gate.kind));
    for (const Qubit qubit : gate.qubits) add(qubit);
    add(gate.generator);
    add(gate.angle.constant);
    for (const auto& [name, factor] : gate.angle.multiples) {
      add(std::string_view(name));
      add(factor);
    }
    if (!gate.channel) continue;
    add(gate.channel->probabilities());
    add(gate.channel->matrices());
  }
}

void Digest::add(const PauliSum& sum) {
  const SumData& data = sum.data();
  add_unnamed(2 * data.width.qubits + (data.width.fixed ? 1 : 0));
  if (data.comm.size() > 1) add_unnamed(data.stamp);
  if (data.comm.size() > 1 && run_.options().checkpoint.empty()) return;
  add(hash_of_terms(run_, data));
  add(data.width.qubits);
}

void Digest::add(Complex number) {
  add(number.real());
  add(number.imag());
}

void Digest::add(const Symmetry& symmetry) {
  if (symmetry.shape().empty()) return add(symmetry.generators());
  add(symmetry.shape());
  add(symmetry.cell());
  if (symmetry.full_turn() > 1) add(symmetry.wave_numbers());
}

void Digest::add(const State& state) {
  add(state.kind().index());
  if (const auto* product = std::get_if<ProductState>(&state.kind())) {
    for (Qubit qubit = 0; qubit < std::max<std::size_t>(1, state.width().qubits); ++qubit) {
      for (const double component : (*product)[qubit]) add(component);
    }
  } else if (const auto* vector = std::get_if<StateVector>(&state.kind())) {
    add(vector->amplitudes());
    add(vector->bit_order());
  } else if (const auto* chain = std::get_if<MatrixProductState>(&state.kind())) {
    for (const SiteTensor& tensor : chain->tensors()) {
      add(tensor.entries);
      add_unnamed(tensor.left);
    }
  } else {
    for (const auto& [string, phase] : std::get<StabilizerState>(state.kind()).generators()) {
      add(string);
      add(phase);
    }
  }
}

void Digest::add(const Options& options) {
  add(options.threshold);
  add(options.picture);
  add(options.reorder);
  add(options.max_weight);
  add(options.max_terms);
  // With a folder to spill to, the budget changes no result.
  add(options.spill.empty() ? options.max_memory : std::nullopt);
  const auto add_if = [&](bool is_set, std::string_view name, const auto& value) {
    if (!is_set) return;
    add(name);
    add(value);
  };
  add_if(options.weight != Weight::pauli, "weight", options.weight);
  add_if(options.weight_decay != 1, "weight_decay", options.weight_decay);
  add_if(options.max_error.has_value(), "max_error", options.max_error);
  add_if(options.sample, "sample", options.seed);
  add_if(options.basis == Basis::centered, "centered", options.seed);
  add_if(static_cast<bool>(options.rule), "rule", std::string_view(options.rule_name));
}

Word Agreement::name() const {
  Digest job(run_);
  for (const Part& part : parts_) job.add(part.digest);
  return job.value();
}

Word Agreement::check() {
  if (run_.comm().size() == 1) return name();
  Agreement all = *this;
  all.add("checkpoint folders", std::string_view(run_.options().checkpoint.native()));
  all.add("max_memory or spill", run_.options().max_memory, run_.options().spill.empty());
  all.add("devices", run_.options().device);
  std::vector<Word> first;
  first.reserve(all.parts_.size());
  for (const Part& part : all.parts_) first.push_back(part.among_ranks);
  transport::broadcast_resized(run_.comm(), first, 0);
  for (std::size_t k = 0; k < all.parts_.size(); ++k) {
    if (k < first.size() && first[k] == all.parts_[k].among_ranks) continue;
    throw std::invalid_argument(std::string("this rank and rank 0 were given different ") +
                                all.parts_[k].what + "; all ranks must make the same call");
  }
  return name();
}

}  // namespace paulium::engine

std::uint64_t paulium::digest(const PauliSum& sum) {
  return sum.comm().together([&] {
    engine::agree_on("digest", sum);
    engine::Run run(sum.comm());
    engine::Digest all(run);
    all.add(engine::hash_of_terms(run, sum.data()));
    all.add(sum.width().qubits);
    all.add(sum.width().fixed);
    return all.value();
  });
}

std::uint64_t paulium::digest(const Circuit& circuit) {
  engine::Run run;
  engine::Digest all(run);
  all.add(circuit);
  return all.value();
}
