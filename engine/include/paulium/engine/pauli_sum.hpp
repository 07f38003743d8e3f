#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paulium/algebra/labels.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/state.hpp"
#include "paulium/engine/term_view.hpp"
#include "paulium/transport/comm.hpp"

namespace paulium {

namespace engine {
struct SumData;
}

/// A sum as flat arrays. Each term has `words` words of x and of z, with qubit q at bit q % 64 of
/// word q / 64.
struct Arrays {
  std::size_t words = 0;
  std::vector<Word> x;
  std::vector<Word> z;
  std::vector<Complex> coefficients;
};

/// ⟨s ⊕ flip|op|s⟩ for a basis state s, where that is not 0. Each flip has `words` words, laid out
/// and ordered as the x of `Arrays`.
struct Amplitudes {
  std::size_t words = 0;
  std::vector<Word> flips;
  std::vector<Complex> values;
};

/// Compressed rows. A row's entries are in no order.
struct SparseMatrix {
  std::vector<std::int64_t> row_starts;
  std::vector<std::int64_t> columns;
  std::vector<Complex> values;
};

/// A sum of distinct Pauli strings with nonzero coefficients. It never changes, and copies share
/// their terms.
///
/// A sum may be spread over ranks. Then all that reads its terms is collective, and all that lists
/// them needs `gather()` first.
class PauliSum {
 public:
  /// The empty sum.
  PauliSum();
  /// Reads text such as "0.5 X0 Z2 - 1.2 Y1".
  PauliSum(std::string_view text, std::optional<std::size_t> num_qubits = {});
  PauliSum(const char* text, std::optional<std::size_t> num_qubits = {})
      : PauliSum(std::string_view(text), num_qubits) {}
  PauliSum(const std::string& text, std::optional<std::size_t> num_qubits = {})
      : PauliSum(std::string_view(text), num_qubits) {}
  PauliSum(const PauliString& string) : PauliSum(std::vector<Term>{{string, 1}}) {}
  /// Repeated strings add up, in the order given.
  explicit PauliSum(std::span<const Term> terms, std::optional<std::size_t> num_qubits = {});
  PauliSum(std::initializer_list<std::pair<std::string_view, Complex>> terms,
           std::optional<std::size_t> num_qubits = {});
  explicit PauliSum(std::shared_ptr<const engine::SumData> data) : data_(std::move(data)) {}

  static PauliSum from_arrays(std::span<const Word> x, std::span<const Word> z,
                              std::span<const Complex> coefficients, std::size_t num_qubits);

  /// From the entries of a matrix, row by row, with qubit 0 as the most significant bit.
  static PauliSum from_matrix(std::span<const Complex> entries, double threshold = 0);
  /// The same from the entries that are not zero, of a matrix with `side` rows. Repeated ones add
  /// up. Beside the result, it needs memory for only one diagonal on each thread.
  static PauliSum from_sparse_matrix(std::size_t side, std::span<const std::int64_t> rows,
                                     std::span<const std::int64_t> columns,
                                     std::span<const Complex> values, double threshold = 0);

  /// The number of terms, over all ranks.
  std::size_t size() const;
  std::size_t local_size() const;
  std::size_t num_qubits() const { return width().qubits; }
  Width width() const;
  /// The same terms at another width. Throws std::invalid_argument if they do not fit.
  PauliSum with_width(Width width) const;
  /// Whether no coefficient has an imaginary part.
  bool is_real() const;

  /// The coefficient of a string, or 0.
  Complex operator[](const PauliString& string) const;
  Complex operator[](std::string_view label) const { return (*this)[PauliString(label)]; }

  /// Visits the first `limit` terms in canonical order: that of their dense labels in a dictionary.
  void for_each_term(const std::function<void(const Term&)>& visit,
                     std::size_t limit = SIZE_MAX) const;
  /// In canonical order.
  std::vector<Term> terms() const;
  /// In canonical order.
  Arrays to_arrays() const;
  /// Shows this rank's terms in no order, and copies none. With several threads, `visit` is called
  /// on all of them at once. It is not collective.
  void for_each_block(const BlockVisitor& visit, int threads = 1) const;
  /// Those of the largest size, whole on every rank. Ties break by canonical order.
  PauliSum largest(std::size_t count) const;

  /// Row by row. A matrix too large to hold throws OutOfMemory before it is allocated.
  std::vector<Complex> to_matrix() const;
  SparseMatrix to_sparse_matrix() const;
  /// The matrix times a vector, without forming the matrix.
  std::vector<Complex> apply(std::span<const Complex> vector,
                             BitOrder bit_order = BitOrder::big) const;

  Complex expectation(const State& state = "0") const;
  /// ⟨op† op⟩ - |⟨op⟩|². Unless the state is a product of "01+-rl", it multiplies the sum by
  /// itself.
  double variance(const State& state = "0") const;
  /// Whole on every rank.
  Amplitudes amplitudes(const State& state = "0") const;
  /// Traces are divided by 2^n, so that of the identity is 1.
  Complex trace() const;
  /// Tr(this† other) / 2^n.
  Complex overlap(const PauliSum& other) const;
  /// Of the coefficients. The order is 1, 2 or infinite.
  double norm(double order = 2) const;
  /// The share of the squared norm at each weight from 0 to `num_qubits()`, or to twice that for
  /// Majorana weights.
  std::vector<double> weight_distribution(Weight weight = Weight::pauli) const;
  /// For each qubit, the shares of the squared norm that have I, X, Y and Z there.
  std::vector<std::array<double, 4>> site_weights() const;

  PauliSum adjoint() const;
  /// The other's qubits follow this one's.
  PauliSum tensor(const PauliSum& other) const;
  /// Qubit `keep[k]` becomes qubit k.
  PauliSum partial_trace(const std::vector<Qubit>& keep) const;
  /// The real parts of the coefficients: the Hermitian part.
  PauliSum real() const;
  /// Their imaginary parts: the rest, over i.
  PauliSum imag() const;
  /// Each rank calls the function on its own terms.
  PauliSum map(const TermFunction& function) const;
  /// By `threshold` and the weights, and then by `rule`, `max_terms` and `max_error`.
  PauliSum truncate(const Options& limits) const;
  /// The same, with what it dropped.
  PauliSum truncate_reporting(const Options& limits, Outcome& dropped) const;

  /// Each rank writes its own part. The file changes only once the new one is whole.
  void save(const std::filesystem::path& path) const;

  const Comm& comm() const;
  /// This rank's part, as an ordinary sum. It sends no message.
  PauliSum local() const;
  /// Collective. Gives every rank the whole sum.
  PauliSum gather() const;
  /// Collective. Every rank passes the same sum and keeps a part of it.
  PauliSum distribute(const Comm& over) const;

  const engine::SumData& data() const { return *data_; }
  bool shares_data() const { return data_.use_count() > 1; }

 private:
  std::shared_ptr<const engine::SumData> data_;
};

/// Reads what `save` wrote, on any number of ranks. With `comm`, the sum is spread over them.
PauliSum load(const std::filesystem::path& path, const Comm& comm = {});

/// A coefficient that passes the range of a double throws std::overflow_error.
PauliSum operator+(const PauliSum& a, const PauliSum& b);
PauliSum operator-(const PauliSum& a, const PauliSum& b);
PauliSum operator*(const PauliSum& sum, Complex factor);
PauliSum operator/(const PauliSum& sum, Complex divisor);
inline PauliSum operator*(Complex factor, const PauliSum& sum) { return sum * factor; }
inline PauliSum operator-(const PauliSum& sum) { return sum * -1.0; }
/// Adds that multiple of the identity.
PauliSum operator+(const PauliSum& sum, Complex number);
inline PauliSum operator+(Complex number, const PauliSum& sum) { return sum + number; }
inline PauliSum operator-(const PauliSum& sum, Complex number) { return sum + -number; }
inline PauliSum operator-(Complex number, const PauliSum& sum) { return -sum + number; }

/// In a time that is linear in all their terms. The result does not depend on their order.
PauliSum sum_of(std::span<const PauliSum> sums);

/// Exact. Sums whose widths cannot meet are unequal.
bool operator==(const PauliSum& a, const PauliSum& b);

/// A hash of the terms and the width, which is the same in any process, on any ranks and in any
/// version. Collective if the sum is spread.
std::uint64_t digest(const PauliSum& sum);

}  // namespace paulium
