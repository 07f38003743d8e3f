#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// What a layer of commuting gates conserves of a string: its label. Under a symmetry, a string's
/// image is chosen by its label first, so the strings that the layer mixes stay together.
struct Layer {
  /// What the label has on a qubit.
  enum class Role : std::uint8_t {
    /// No gate acts there, so it has the letter.
    idle,
    /// Its gates are on it alone, and have one axis. It has that letter, or whether there is
    /// another.
    axis,
    /// Its gates reach other qubits, and have one axis on each. It has the letter modulo the axis.
    coupled,
    /// The gates stay within a block of qubits. It has whether the block has any letter.
    block,
    /// It has the parity of the gates there that anticommute with the string.
    tangled,
  };

  struct Site {
    Role role = Role::idle;
    Letter axis = Letter::I;
    /// The other qubits of its block, or else of its gates.
    std::vector<Qubit> others{};
    /// If it is tangled: the qubits of each gate that its X anticommutes with, and its Z.
    std::array<std::vector<Qubit>, 2> marks{};
  };

  /// By qubit.
  std::vector<Site> sites;
};

}  // namespace paulium::engine
