#include "files/saved_program.hpp"

namespace paulium::engine {
namespace {

Qubit checked_qubit(Word qubit) {
  if (qubit >= kMaxQubits) WordStream::refuse();
  return static_cast<Qubit>(qubit);
}

void put_tableau(WordStream& stream, const Tableau& tableau) {
  stream.put(tableau.changed().size());
  for (const auto& [qubit, images] : tableau.changed()) {
    stream.put(qubit);
    for (const PauliProduct& image : images) {
      stream.put(image.phase);
      put_string(stream, image.string);
    }
  }
}

std::shared_ptr<const Tableau> get_tableau(WordStream& stream) {
  std::map<Qubit, Tableau::Images> changed;
  for (std::size_t count = stream.get_count(); count > 0; --count) {
    Word qubit = 0;
    stream.get(qubit);
    for (PauliProduct& image : changed[checked_qubit(qubit)]) {
      stream.get(image.phase);
      image.string = get_string(stream);
    }
  }
  return std::make_shared<Tableau>(std::move(changed));
}

void put_noise(WordStream& stream, const Noise& noise) {
  stream.put(noise.factors, noise.probes.size());
  for (const PauliString& probe : noise.probes) put_string(stream, probe);
}

std::shared_ptr<const Noise> get_noise(WordStream& stream) {
  auto noise = std::make_shared<Noise>();
  stream.get(noise->factors);
  noise->probes.resize(stream.get_count());
  if (noise->probes.size() > Noise::kMaxProbes ||
      noise->factors.size() != 1U << noise->probes.size()) {
    WordStream::refuse();
  }
  for (PauliString& probe : noise->probes) probe = get_string(stream);
  return noise;
}

void put_local(WordStream& stream, const LocalMap& map) {
  stream.put(map.qubits, map.unitary);
  const Transfer& matrix = *map.matrix;
  for (unsigned from = 0; from < matrix.size(); ++from) {
    for (unsigned to = 0; to < matrix.size(); ++to) stream.put(matrix(to, from));
  }
}

std::shared_ptr<const LocalMap> get_local(WordStream& stream) {
  std::vector<Qubit> qubits;
  bool unitary = false;
  stream.get(qubits, unitary);
  if (qubits.empty() || qubits.size() > Transfer::kMaxArity) WordStream::refuse();
  for (const Qubit qubit : qubits) checked_qubit(qubit);
  auto matrix = std::make_shared<Transfer>(qubits.size());
  for (unsigned from = 0; from < matrix->size(); ++from) {
    for (unsigned to = 0; to < matrix->size(); ++to) stream.get((*matrix)(to, from));
  }
  if (matrix->is_diagonal()) WordStream::refuse();
  return std::make_shared<LocalMap>(std::move(qubits), std::move(matrix), unitary);
}

/// In place of a kind: a rotation of a gradient, whose derivative comes first.
constexpr Word kRotationWithDerivative = 4;

}  // namespace

void put_string(WordStream& stream, const PauliString& string) {
  stream.put(string.weight());
  string.for_each_letter(
      [&](Qubit qubit, Letter letter) { stream.put(4 * Word{qubit} + static_cast<Word>(letter)); });
}

PauliString get_string(WordStream& stream) {
  std::vector<Word> letters;
  stream.get(letters);
  PauliString string;
  for (const Word code : letters)
    string.set(checked_qubit(code / 4), static_cast<Letter>(code % 4));
  return string;
}

void put_program(WordStream& stream, std::span<const Operation> operations) {
  stream.put(operations.size());
  for (const Operation& operation : operations) {
    if (const auto& [angle, sign, direction] = operation.derivative; sign != 0) {
      stream.put(kRotationWithDerivative, angle, sign, direction);
    }
    stream.put(operation.kind, operation.gates);
    if (operation.tableau) {
      put_tableau(stream, *operation.tableau);
    } else if (operation.noise) {
      put_noise(stream, *operation.noise);
    } else if (operation.local) {
      put_local(stream, *operation.local);
    } else if (operation.damping) {
      stream.put(operation.damping->gamma, operation.damping->above);
    } else {
      stream.put(operation.cos, operation.sin);
      put_string(stream, operation.generator);
    }
  }
}

Operations get_program(WordStream& stream) {
  Operations program(stream.get_count());
  for (Operation& operation : program) {
    stream.get(operation.kind);
    if (static_cast<Word>(operation.kind) == kRotationWithDerivative) {
      auto& [angle, sign, direction] = operation.derivative;
      stream.get(angle, sign, direction, operation.kind);
    }
    stream.get(operation.gates);
    if (operation.kind == Operation::Kind::rotation) {
      stream.get(operation.cos, operation.sin);
      operation.generator = get_string(stream);
    } else if (operation.kind == Operation::Kind::clifford) {
      operation.tableau = get_tableau(stream);
    } else if (operation.kind == Operation::Kind::noise) {
      operation.noise = get_noise(stream);
    } else if (operation.kind == Operation::Kind::local) {
      operation.local = get_local(stream);
    } else if (operation.kind == Operation::Kind::damping) {
      auto damping = std::make_shared<Damping>();
      stream.get(damping->gamma, damping->above);
      operation.damping = std::move(damping);
    } else {
      WordStream::refuse();
    }
  }
  return program;
}

}  // namespace paulium::engine
