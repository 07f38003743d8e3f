#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium {

/// How many qubits an operator has, and whether it may be padded with identities to more.
struct Width {
  std::size_t qubits = 0;
  bool fixed = false;

  /// A width that the user named. Throws std::invalid_argument past kMaxQubits.
  static Width exactly(std::size_t qubits);
};

/// The width in which two operators meet. Throws std::invalid_argument if there is none.
Width common_width(Width a, Width b);

struct PauliProduct;

/// A Hermitian tensor product of I, X, Y and Z. Its size follows its weight, not its width.
class PauliString {
 public:
  /// A word of the string that is not all identities.
  struct Piece {
    std::size_t index;
    Word bits;
    bool operator==(const Piece&) const = default;
  };

  PauliString() = default;
  /// Reads a dense label ("XIZ", qubit 0 on the left) or a sparse one ("X0 Z2").
  explicit PauliString(std::string_view label, std::optional<std::size_t> num_qubits = {});
  PauliString(Letter letter, Qubit qubit) { set(qubit, letter); }

  std::size_t num_qubits() const { return width_.qubits; }
  Width width() const { return width_; }
  std::size_t weight() const;
  std::vector<Qubit> support() const;
  bool is_identity() const { return pieces_.empty(); }
  Letter operator[](Qubit qubit) const;
  /// In rising order of index.
  std::span<const Piece> pieces() const { return pieces_; }

  /// Calls `visit(qubit, letter)` for each letter other than I, in rising order of qubit.
  template <class Visit>
  void for_each_letter(Visit visit) const {
    for (const Piece& piece : pieces_) {
      for (Word rest = occupied_bits(piece.bits); rest != 0; rest &= rest - 1) {
        const auto qubit = static_cast<Qubit>(piece.index * kQubitsPerWord + lowest_bit(rest));
        visit(qubit, letter_in(piece.bits, qubit));
      }
    }
  }

  void set(Qubit qubit, Letter letter);
  /// Throws std::invalid_argument if the string does not fit.
  void widen(Width width) { width_ = common_width(width_, width); }

  bool commutes(const PauliString& other) const;
  std::string dense_label() const;
  std::string sparse_label() const;
  std::size_t hash() const;

  /// Compares letters only: trailing identities do not count.
  bool operator==(const PauliString& other) const { return pieces_ == other.pieces_; }
  friend PauliProduct operator*(const PauliString& a, const PauliString& b);

 private:
  std::vector<Piece> pieces_;
  Width width_;
};

/// i^phase times a string.
struct PauliProduct {
  PauliString string;
  unsigned phase = 0;
  bool operator==(const PauliProduct&) const = default;
};

PauliProduct operator*(const PauliProduct& a, const PauliProduct& b);

}  // namespace paulium
