// Rows hold only the qubits in use, so their length follows the operator and not the circuit.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "paulium/algebra/pauli_string.hpp"
#include "storage/rows.hpp"

namespace paulium::engine {

/// A place for one qubit in a row: word slot / 32, bits slot % 32 and 32 + slot % 32.
using Slot = std::uint32_t;

/// Which qubit each slot holds. Every row has the identity in a free slot.
class Layout {
 public:
  static constexpr Qubit kFree = ~Qubit{0};

  Layout() = default;
  /// From a list with kFree in the free slots.
  explicit Layout(std::vector<Qubit> qubits);
  /// The one layout for a set of qubits, given in rising order: qubit q in slot q if that needs no
  /// more words, and otherwise packed in order.
  static Layout canonical(std::span<const Qubit> qubits);
  /// The same for qubits in any order, and repeated.
  static Layout canonical_for(std::vector<Qubit> qubits);
  /// Qubit q in slot q.
  static Layout identity(std::size_t qubits);

  std::size_t words() const { return qubits_.size() / kQubitsPerWord; }
  std::span<const Qubit> qubits() const { return qubits_; }
  std::optional<Slot> slot(Qubit qubit) const;

  /// Gives a qubit a slot unless it has one.
  void include(Qubit qubit);
  void include(const PauliString& string);
  /// Frees the slots of the qubits that fail a test, and drops the free words at the end.
  template <class Keep>
  void keep_only(Keep keep) {
    for (Qubit& qubit : qubits_) {
      if (qubit != kFree && !keep(qubit)) qubit = kFree;
    }
    *this = Layout(std::move(qubits_));
  }

  /// Writes `words()` words. Returns false if the string acts on a qubit that has no slot.
  bool pack(const PauliString& string, Word* row) const;
  PauliString unpack(const Word* row) const;

  /// Calls `visit(qubit, letter)` for each letter of a row other than I, in slot order.
  template <class Visit>
  void for_each_letter(const Word* row, Visit visit) const {
    for (std::size_t w = 0; w < words(); ++w) {
      for (Word rest = occupied_bits(row[w]); rest != 0; rest &= rest - 1) {
        const unsigned bit = lowest_bit(rest);
        visit(qubits_[w * kQubitsPerWord + bit], letter_in(row[w], bit));
      }
    }
  }

  bool operator==(const Layout& other) const { return qubits_ == other.qubits_; }

 private:
  std::vector<Qubit> qubits_ = std::vector<Qubit>(kQubitsPerWord, kFree);
  /// Only the qubits that are not in the slot of their own number.
  std::unordered_map<Qubit, Slot> displaced_;
  Slot first_free_ = 0;
};

/// Rewrites strings from one layout to another, which must hold every qubit that they act on.
class Relayout {
 public:
  Relayout(const Layout& from, const Layout& to);

  bool moves_nothing() const { return moves_.empty(); }
  std::size_t moves() const { return moves_.size(); }
  void operator()(const Word* from, Word* to) const;

 private:
  /// The slots of one word that move by the same distance, to the same word.
  struct Move {
    std::size_t from_word;
    std::size_t to_word;
    int turn;
    Word mask;
  };
  std::vector<Word> stays_;
  std::vector<Move> moves_;
  std::size_t to_words_;
};

/// This rank's rows of a sum, outside a PauliSum: they may still be cut, or hold a gradient.
struct RawSum {
  Layout layout;
  Terms terms;
};

}  // namespace paulium::engine
