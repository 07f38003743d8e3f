#include "files/program_notes.hpp"

namespace paulium::engine {
namespace {

void put_string(Notes& notes, const PauliString& string) {
  notes.put(string.weight());
  string.for_each_letter(
      [&](Qubit qubit, Letter letter) { notes.put(4 * Word{qubit} + static_cast<Word>(letter)); });
}

Qubit checked_qubit(Word qubit) {
  if (qubit >= kMaxQubits) Notes::refuse();
  return static_cast<Qubit>(qubit);
}

PauliString get_string(Notes& notes) {
  std::vector<Word> letters;
  notes.get(letters);
  PauliString string;
  for (const Word code : letters)
    string.set(checked_qubit(code / 4), static_cast<Letter>(code % 4));
  return string;
}

void put_tableau(Notes& notes, const Tableau& tableau) {
  notes.put(tableau.changed().size());
  for (const auto& [qubit, images] : tableau.changed()) {
    notes.put(qubit);
    for (const PauliProduct& image : images) {
      notes.put(image.phase);
      put_string(notes, image.string);
    }
  }
}

std::shared_ptr<const Tableau> get_tableau(Notes& notes) {
  std::map<Qubit, Tableau::Images> changed;
  for (std::size_t count = notes.get_count(); count > 0; --count) {
    Word qubit = 0;
    notes.get(qubit);
    for (PauliProduct& image : changed[checked_qubit(qubit)]) {
      notes.get(image.phase);
      image.string = get_string(notes);
    }
  }
  return std::make_shared<Tableau>(std::move(changed));
}

void put_noise(Notes& notes, const Noise& noise) {
  notes.put(noise.factors, noise.probes.size());
  for (const PauliString& probe : noise.probes) put_string(notes, probe);
}

std::shared_ptr<const Noise> get_noise(Notes& notes) {
  auto noise = std::make_shared<Noise>();
  notes.get(noise->factors);
  noise->probes.resize(notes.get_count());
  if (noise->probes.size() > Noise::kMaxProbes ||
      noise->factors.size() != 1U << noise->probes.size()) {
    Notes::refuse();
  }
  for (PauliString& probe : noise->probes) probe = get_string(notes);
  return noise;
}

void put_local(Notes& notes, const LocalMap& map) {
  notes.put(map.qubits, map.unitary);
  const Transfer& matrix = *map.matrix;
  for (unsigned from = 0; from < matrix.size(); ++from) {
    for (unsigned to = 0; to < matrix.size(); ++to) notes.put(matrix(to, from));
  }
}

std::shared_ptr<const LocalMap> get_local(Notes& notes) {
  std::vector<Qubit> qubits;
  bool unitary = false;
  notes.get(qubits, unitary);
  if (qubits.empty() || qubits.size() > Transfer::kMaxArity) Notes::refuse();
  for (const Qubit qubit : qubits) checked_qubit(qubit);
  auto matrix = std::make_shared<Transfer>(qubits.size());
  for (unsigned from = 0; from < matrix->size(); ++from) {
    for (unsigned to = 0; to < matrix->size(); ++to) notes.get((*matrix)(to, from));
  }
  if (matrix->is_diagonal()) Notes::refuse();
  return std::make_shared<LocalMap>(std::move(qubits), std::move(matrix), unitary);
}

/// In place of a kind: a rotation of a gradient, whose tracking comes first.
constexpr Word kTrackedRotation = 4;

}  // namespace

void put_program(Notes& notes, std::span<const Operation> operations) {
  notes.put(operations.size());
  for (const Operation& operation : operations) {
    if (const auto& [angle, sense, pace] = operation.tracking; sense != 0) {
      notes.put(kTrackedRotation, angle, sense, pace);
    }
    notes.put(operation.kind, operation.gates);
    if (operation.tableau) {
      put_tableau(notes, *operation.tableau);
    } else if (operation.noise) {
      put_noise(notes, *operation.noise);
    } else if (operation.local) {
      put_local(notes, *operation.local);
    } else {
      notes.put(operation.cos, operation.sin);
      put_string(notes, operation.generator);
    }
  }
}

Program get_program(Notes& notes) {
  Program program(notes.get_count());
  for (Operation& operation : program) {
    notes.get(operation.kind);
    if (static_cast<Word>(operation.kind) == kTrackedRotation) {
      auto& [angle, sense, pace] = operation.tracking;
      notes.get(angle, sense, pace, operation.kind);
    }
    notes.get(operation.gates);
    if (operation.kind == Operation::Kind::rotation) {
      notes.get(operation.cos, operation.sin);
      operation.generator = get_string(notes);
    } else if (operation.kind == Operation::Kind::clifford) {
      operation.tableau = get_tableau(notes);
    } else if (operation.kind == Operation::Kind::noise) {
      operation.noise = get_noise(notes);
    } else if (operation.kind == Operation::Kind::local) {
      operation.local = get_local(notes);
    } else {
      Notes::refuse();
    }
  }
  return program;
}

}  // namespace paulium::engine
