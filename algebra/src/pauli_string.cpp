#include "paulium/algebra/pauli_string.hpp"

#include <algorithm>
#include <stdexcept>

#include "paulium/algebra/labels.hpp"

namespace paulium {
namespace {

char letter_name(Letter letter) { return "IXZY"[static_cast<unsigned>(letter)]; }

template <class Pieces>
auto piece_at_or_after(Pieces& pieces, std::size_t index) {
  return std::partition_point(pieces.begin(), pieces.end(),
                              [&](const auto& piece) { return piece.index < index; });
}

}  // namespace

Width Width::exactly(std::size_t qubits) {
  if (qubits > kMaxQubits) {
    throw std::invalid_argument("num_qubits is " + std::to_string(qubits) + ", past the limit of " +
                                std::to_string(kMaxQubits));
  }
  return {qubits, true};
}

Width common_width(Width a, Width b) {
  const Width narrow = a.qubits < b.qubits ? a : b;
  const Width wide = a.qubits < b.qubits ? b : a;
  if (narrow.fixed && narrow.qubits < wide.qubits) {
    const std::string other = wide.fixed ? "the other has " + std::to_string(wide.qubits)
                                         : "the other acts on qubit " +
                                               std::to_string(wide.qubits - 1) + ", out of range";
    throw std::invalid_argument("widths do not match: one is fixed at " +
                                std::to_string(narrow.qubits) + " qubits and " + other);
  }
  return {wide.qubits, a.fixed || b.fixed};
}

PauliString::PauliString(std::string_view label, std::optional<std::size_t> num_qubits)
    : PauliString(parse_label(label)) {
  if (num_qubits) widen(Width::exactly(*num_qubits));
}

std::size_t PauliString::weight() const {
  std::size_t total = 0;
  for (const Piece& piece : pieces_) total += count_bits(occupied_bits(piece.bits));
  return total;
}

std::vector<Qubit> PauliString::support() const {
  std::vector<Qubit> qubits;
  for_each_letter([&](Qubit qubit, Letter /*letter*/) { qubits.push_back(qubit); });
  return qubits;
}

Letter PauliString::operator[](Qubit qubit) const {
  const std::size_t index = qubit / kQubitsPerWord;
  const auto piece = piece_at_or_after(pieces_, index);
  return piece != pieces_.end() && piece->index == index ? letter_in(piece->bits, qubit)
                                                         : Letter::I;
}

void PauliString::set(Qubit qubit, Letter letter) {
  widen({std::size_t{qubit} + 1, false});
  const std::size_t index = qubit / kQubitsPerWord;
  auto piece = piece_at_or_after(pieces_, index);
  if (piece == pieces_.end() || piece->index != index) piece = pieces_.insert(piece, {index, 0});
  piece->bits = (piece->bits & ~letter_bits(Letter::Y, qubit)) | letter_bits(letter, qubit);
  if (piece->bits == 0) pieces_.erase(piece);
}

bool PauliString::commutes(const PauliString& other) const {
  Word overlap = 0;
  auto theirs = other.pieces_.begin();
  for (const Piece& mine : pieces_) {
    while (theirs != other.pieces_.end() && theirs->index < mine.index) ++theirs;
    if (theirs == other.pieces_.end()) break;
    if (theirs->index == mine.index) overlap ^= swap_halves(mine.bits) & theirs->bits;
  }
  return parity(overlap) == 0;
}

std::string PauliString::dense_label() const {
  std::string label(std::max<std::size_t>(width_.qubits, 1), 'I');
  for_each_letter([&](Qubit qubit, Letter letter) { label[qubit] = letter_name(letter); });
  return label;
}

std::string PauliString::sparse_label() const {
  std::string label;
  for_each_letter([&](Qubit qubit, Letter letter) {
    if (!label.empty()) label += ' ';
    label += letter_name(letter);
    label += std::to_string(qubit);
  });
  return label.empty() ? "I" : label;
}

std::size_t PauliString::hash() const {
  Word hash = 1;
  for (const Piece& piece : pieces_) hash = mix(mix(hash, piece.index), piece.bits);
  return hash;
}

PauliProduct operator*(const PauliString& a, const PauliString& b) {
  PauliProduct product;
  product.string.width_ = common_width(a.width_, b.width_);
  auto& pieces = product.string.pieces_;
  pieces.reserve(a.pieces_.size() + b.pieces_.size());
  auto right = b.pieces_.begin();
  for (PauliString::Piece piece : a.pieces_) {
    while (right != b.pieces_.end() && right->index < piece.index) pieces.push_back(*right++);
    if (right != b.pieces_.end() && right->index == piece.index) {
      product.phase += product_phase(piece.bits, right->bits);
      piece.bits ^= right++->bits;
    }
    if (piece.bits != 0) pieces.push_back(piece);
  }
  pieces.insert(pieces.end(), right, b.pieces_.end());
  product.phase %= 4;
  return product;
}

PauliProduct operator*(const PauliProduct& a, const PauliProduct& b) {
  PauliProduct product = a.string * b.string;
  product.phase = (product.phase + a.phase + b.phase) % 4;
  return product;
}

}  // namespace paulium
