#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium {

/// The state in which an expectation value is taken.
class State {
 public:
  /// A product state over "01+-rl", where r is +Y: one character for all qubits, or one for each,
  /// qubit 0 first.
  State(std::string_view letters);
  State(const char* letters) : State(std::string_view(letters)) {}
  State(const std::string& letters) : State(std::string_view(letters)) {}

  Width width() const;

  /// The letter that has a definite value on a qubit, and whether that value is -1.
  Letter axis(Qubit qubit) const;
  bool negative(Qubit qubit) const;

 private:
  char character(Qubit qubit) const { return letters_[letters_.size() == 1 ? 0 : qubit]; }

  std::string letters_;
};

}  // namespace paulium
