// The states in which expectation values are taken.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "paulium/algebra/labels.hpp"

namespace paulium {

namespace engine {
struct MatrixProduct;
}

/// Whether qubit 0 is the most or the least significant bit of an index.
enum class BitOrder : std::uint8_t { big, little };

/// The expectation values of X, Y and Z on one qubit. One shorter than 1 is a mixed state.
using Bloch = std::array<double, 3>;

class ProductState {
 public:
  /// Over "01+-rl", where r is +Y: one character for all qubits, or one for each, qubit 0 first.
  explicit ProductState(std::string_view letters);
  /// One for all qubits, or one for each.
  explicit ProductState(std::vector<Bloch> vectors);

  Width width() const { return vectors_.size() == 1 ? Width{} : Width{vectors_.size(), true}; }
  /// Past a fixed width lie only a circuit's hidden qubits, for which any answer will do.
  const Bloch& operator[](Qubit qubit) const {
    return vectors_[qubit < vectors_.size() ? qubit : 0];
  }
  /// The one letter whose value on a qubit may not be zero, or I if there are several.
  Letter axis(Qubit qubit) const;

  bool operator==(const ProductState&) const = default;

 private:
  std::vector<Bloch> vectors_;
};

/// The state that signed Pauli strings stabilise. With fewer of them than qubits, it is the even
/// mixture of all such states.
class StabilizerState {
 public:
  /// Each is text such as "-X0 X1". They must commute and be independent.
  explicit StabilizerState(const std::vector<std::string>& generators);

  Width width() const { return width_; }
  /// Generators of the same group, each with a first letter that those after it lack.
  const std::vector<PauliProduct>& generators() const { return generators_; }
  /// 1, -1 or 0.
  int expectation(const PauliString& string) const;

 private:
  PauliProduct reduced(PauliProduct string) const;

  Width width_;
  std::vector<PauliProduct> generators_;
};

class StateVector {
 public:
  /// The length must be a power of two, and the norm 1.
  explicit StateVector(std::vector<Complex> amplitudes, BitOrder bit_order = BitOrder::big);

  Width width() const;
  std::span<const Complex> amplitudes() const { return *amplitudes_; }
  BitOrder bit_order() const { return bit_order_; }

 private:
  std::shared_ptr<const std::vector<Complex>> amplitudes_;
  BitOrder bit_order_;
};

/// The entries of a tensor of shape (left, 2, right), with the last index fastest.
struct SiteTensor {
  std::size_t left = 1;
  std::size_t right = 1;
  std::vector<Complex> entries{};
};

class MatrixProductState {
 public:
  /// One tensor for each qubit, qubit 0 first, with bonds of 1 at both ends. They may be in any
  /// gauge, and the state is normalised here.
  explicit MatrixProductState(std::vector<SiteTensor> tensors);

  Width width() const { return {tensors_->size(), true}; }
  /// As they were given.
  const std::vector<SiteTensor>& tensors() const { return *tensors_; }
  const engine::MatrixProduct& data() const { return *data_; }

 private:
  std::shared_ptr<const std::vector<SiteTensor>> tensors_;
  std::shared_ptr<const engine::MatrixProduct> data_;
};

/// Any of these.
class State {
 public:
  using Kinds = std::variant<ProductState, StabilizerState, StateVector, MatrixProductState>;

  State(std::string_view letters) : kind_(ProductState(letters)) {}
  State(const char* letters) : State(std::string_view(letters)) {}
  State(const std::string& letters) : State(std::string_view(letters)) {}
  State(std::vector<Bloch> vectors) : kind_(ProductState(std::move(vectors))) {}
  State(StabilizerState state) : kind_(std::move(state)) {}
  State(StateVector state) : kind_(std::move(state)) {}
  State(MatrixProductState state) : kind_(std::move(state)) {}

  Width width() const;
  const Kinds& kind() const { return kind_; }

 private:
  Kinds kind_;
};

}  // namespace paulium
