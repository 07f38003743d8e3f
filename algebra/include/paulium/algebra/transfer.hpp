// What a gate or a channel on a few qubits does to Pauli strings.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "paulium/algebra/labels.hpp"
#include "paulium/algebra/tableau.hpp"

namespace paulium {

/// An angle or a matrix entry this close to a Clifford's value counts as that value.
inline constexpr double kCliffordTolerance = 1e-12;

/// A square matrix, row after row.
using GateMatrix = std::vector<Complex>;

/// The string on `qubits` whose letter on the k-th is bits 2k and 2k + 1 of `code`.
PauliString local_string(unsigned code, std::span<const Qubit> qubits);

/// A Pauli transfer matrix: a real linear map on the strings of up to three qubits, which it
/// numbers as `local_string` does.
class Transfer {
 public:
  static constexpr std::size_t kMaxArity = 3;

  /// All zeros.
  explicit Transfer(std::size_t arity) : arity_(arity), entries_(std::size_t{1} << 4 * arity) {}
  static Transfer identity(std::size_t arity);
  /// P -> the sum of K†PK, where the first qubit is the most significant. Entries within
  /// kCliffordTolerance of 0, 1 or -1 become that.
  static Transfer of_kraus(std::span<const GateMatrix> matrices, std::size_t arity);

  std::size_t arity() const { return arity_; }
  unsigned size() const { return 1U << 2 * arity_; }
  /// The coefficient of string `to` in the image of string `from`.
  double& operator()(unsigned to, unsigned from) { return entries_[from * size() + to]; }
  double operator()(unsigned to, unsigned from) const { return entries_[from * size() + to]; }
  /// Image after image.
  std::span<const double> entries() const { return entries_; }

  /// In the Heisenberg picture: this gate, and then a later one on these of its qubits.
  Transfer then(const Transfer& later, std::span<const unsigned> places) const;
  /// The same channel in the other picture.
  Transfer transposed() const;
  bool is_diagonal() const;
  /// Whether it never mixes the identity with other strings.
  bool isolates_identity() const;
  /// A basis of the products of each string with those in its image.
  std::vector<unsigned> moves() const;
  /// The map as quarter turns on `qubits` in circuit order, if it is a Clifford.
  std::optional<std::vector<QuarterTurns>> as_clifford(std::span<const Qubit> qubits) const;

  bool operator==(const Transfer&) const = default;

 private:
  std::size_t arity_;
  std::vector<double> entries_;
};

}  // namespace paulium
