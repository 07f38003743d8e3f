#include "files/program_record.hpp"

namespace paulium::engine {
namespace {

void put_string(Record& record, const PauliString& string) {
  record.put(string.weight());
  string.for_each_letter(
      [&](Qubit qubit, Letter letter) { record.put(4 * Word{qubit} + static_cast<Word>(letter)); });
}

Qubit checked_qubit(Word qubit) {
  if (qubit >= kMaxQubits) Record::refuse();
  return static_cast<Qubit>(qubit);
}

PauliString get_string(Record& record) {
  std::vector<Word> letters;
  record.get(letters);
  PauliString string;
  for (const Word code : letters)
    string.set(checked_qubit(code / 4), static_cast<Letter>(code % 4));
  return string;
}

void put_tableau(Record& record, const Tableau& tableau) {
  record.put(tableau.changed().size());
  for (const auto& [qubit, images] : tableau.changed()) {
    record.put(qubit);
    for (const PauliProduct& image : images) {
      record.put(image.phase);
      put_string(record, image.string);
    }
  }
}

std::shared_ptr<const Tableau> get_tableau(Record& record) {
  std::map<Qubit, Tableau::Images> changed;
  for (std::size_t count = record.get_count(); count > 0; --count) {
    Word qubit = 0;
    record.get(qubit);
    for (PauliProduct& image : changed[checked_qubit(qubit)]) {
      record.get(image.phase);
      image.string = get_string(record);
    }
  }
  return std::make_shared<Tableau>(std::move(changed));
}

void put_noise(Record& record, const Noise& noise) {
  record.put(noise.factors, noise.probes.size());
  for (const PauliString& probe : noise.probes) put_string(record, probe);
}

std::shared_ptr<const Noise> get_noise(Record& record) {
  auto noise = std::make_shared<Noise>();
  record.get(noise->factors);
  noise->probes.resize(record.get_count());
  if (noise->probes.size() > Noise::kMaxProbes ||
      noise->factors.size() != 1U << noise->probes.size()) {
    Record::refuse();
  }
  for (PauliString& probe : noise->probes) probe = get_string(record);
  return noise;
}

void put_local(Record& record, const LocalMap& map) {
  record.put(map.qubits, map.unitary);
  const Transfer& matrix = *map.matrix;
  for (unsigned from = 0; from < matrix.size(); ++from) {
    for (unsigned to = 0; to < matrix.size(); ++to) record.put(matrix(to, from));
  }
}

std::shared_ptr<const LocalMap> get_local(Record& record) {
  std::vector<Qubit> qubits;
  bool unitary = false;
  record.get(qubits, unitary);
  if (qubits.empty() || qubits.size() > Transfer::kMaxArity) Record::refuse();
  for (const Qubit qubit : qubits) checked_qubit(qubit);
  auto matrix = std::make_shared<Transfer>(qubits.size());
  for (unsigned from = 0; from < matrix->size(); ++from) {
    for (unsigned to = 0; to < matrix->size(); ++to) record.get((*matrix)(to, from));
  }
  if (matrix->is_diagonal()) Record::refuse();
  return std::make_shared<LocalMap>(std::move(qubits), std::move(matrix), unitary);
}

/// In place of a kind: a rotation of a gradient, whose derivative comes first.
constexpr Word kRotationWithDerivative = 4;

}  // namespace

void put_program(Record& record, std::span<const Operation> operations) {
  record.put(operations.size());
  for (const Operation& operation : operations) {
    if (const auto& [angle, sign, direction] = operation.derivative; sign != 0) {
      record.put(kRotationWithDerivative, angle, sign, direction);
    }
    record.put(operation.kind, operation.gates);
    if (operation.tableau) {
      put_tableau(record, *operation.tableau);
    } else if (operation.noise) {
      put_noise(record, *operation.noise);
    } else if (operation.local) {
      put_local(record, *operation.local);
    } else if (operation.damping) {
      record.put(operation.damping->gamma, operation.damping->above);
    } else {
      record.put(operation.cos, operation.sin);
      put_string(record, operation.generator);
    }
  }
}

Operations get_program(Record& record) {
  Operations program(record.get_count());
  for (Operation& operation : program) {
    record.get(operation.kind);
    if (static_cast<Word>(operation.kind) == kRotationWithDerivative) {
      auto& [angle, sign, direction] = operation.derivative;
      record.get(angle, sign, direction, operation.kind);
    }
    record.get(operation.gates);
    if (operation.kind == Operation::Kind::rotation) {
      record.get(operation.cos, operation.sin);
      operation.generator = get_string(record);
    } else if (operation.kind == Operation::Kind::clifford) {
      operation.tableau = get_tableau(record);
    } else if (operation.kind == Operation::Kind::noise) {
      operation.noise = get_noise(record);
    } else if (operation.kind == Operation::Kind::local) {
      operation.local = get_local(record);
    } else if (operation.kind == Operation::Kind::damping) {
      auto damping = std::make_shared<Damping>();
      record.get(damping->gamma, damping->above);
      operation.damping = std::move(damping);
    } else {
      Record::refuse();
    }
  }
  return program;
}

}  // namespace paulium::engine
