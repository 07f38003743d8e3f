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

}  // namespace

void put_program(Notes& notes, std::span<const Operation> operations) {
  notes.put(operations.size());
  for (const Operation& operation : operations) {
    notes.put(operation.kind, operation.gates);
    if (operation.kind == Operation::Kind::rotation) {
      notes.put(operation.cos, operation.sin);
      put_string(notes, operation.generator);
    } else {
      put_tableau(notes, *operation.tableau);
    }
  }
}

Program get_program(Notes& notes) {
  Program program(notes.get_count());
  for (Operation& operation : program) {
    notes.get(operation.kind, operation.gates);
    if (operation.kind == Operation::Kind::rotation) {
      notes.get(operation.cos, operation.sin);
      operation.generator = get_string(notes);
    } else if (operation.kind == Operation::Kind::clifford) {
      operation.tableau = get_tableau(notes);
    } else {
      Notes::refuse();
    }
  }
  return program;
}

}  // namespace paulium::engine
