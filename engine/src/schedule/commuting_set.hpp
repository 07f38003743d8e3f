#pragma once

#include <unordered_map>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"

namespace paulium::engine {

/// Generators that commute with each other. It refers to those that it is given.
class CommutingSet {
 public:
  bool admits(const PauliString& generator) const;
  void add(const PauliString& generator);
  /// How many generators a newcomer may have to be compared with.
  std::size_t remembered() const { return remembered_; }

 private:
  struct OnQubit {
    unsigned letters = 0;
    std::vector<const PauliString*> members;
  };

  /// Adds the string to `basis_`, unless that spans it.
  bool is_independent(PauliString string);

  std::unordered_map<Qubit, OnQubit> by_qubit_;
  /// Of the members that came to a crowded qubit, by their first bit.
  std::unordered_map<std::size_t, PauliString> basis_;
  std::size_t remembered_ = 0;
};

}  // namespace paulium::engine
