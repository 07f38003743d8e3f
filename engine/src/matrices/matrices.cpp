// Sums as matrices and as maps on state vectors.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "matrices/walsh_hadamard.hpp"
#include "paulium/transport/host.hpp"
#include "sums/basis.hpp"
#include "sums/canonical_order.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// A sum's matrix, by diagonals and in runs of rows that fit in cache.
class Diagonals {
 public:
  Diagonals(Run& run, const PauliSum& sum, std::size_t qubits, BitOrder order)
      : run_(run), size_(std::size_t{1} << qubits), run_length_(std::min<std::size_t>(size_, 256)) {
    const SumData& data = sum.data();
    for (const Word* row : sorted_rows(run, data.layout, *data.terms)) {
      BasisAction action(data.layout, row, qubits, order);
      // The entry in row r is in column r ^ x.
      action.phase =
          times(action.phase, coefficient(row, data.terms->shape)) * action.sign(action.x);
      by_x_[action.x].push_back(action);
    }
  }

  std::size_t count() const { return by_x_.size(); }

  /// Calls `visit(row, column, entry)`, on one thread and in one order for each row.
  template <class Visit>
  void for_each_entry(Visit visit) const {
    run_.parallel(size_ / run_length_, [&](std::size_t /*worker*/, std::size_t task) {
      const Word first = task * run_length_;
      std::vector<Complex> entries(run_length_);
      for (const auto& [x, actions] : by_x_) {
        std::fill(entries.begin(), entries.end(), 0);
        for (const BasisAction& action : actions) {
          entries[action.z % run_length_] += action.sign(first) * action.phase;
        }
        walsh_hadamard(entries);
        for (Word k = 0; k < run_length_; ++k) visit(first + k, (first + k) ^ x, entries[k]);
      }
    });
  }

 private:
  Run& run_;
  std::size_t size_;
  std::size_t run_length_;
  std::map<Word, std::vector<BasisAction>> by_x_;
};

void require_matrix(std::size_t qubits, double bytes, const char* advice) {
  if (bytes < 1e6 || bytes < 0.9 * static_cast<double>(transport::available_memory())) return;
  throw OutOfMemory("a matrix on " + std::to_string(qubits) +
                    " qubits is too large for the memory: " + advice);
}

double dimension_of(std::size_t qubits) { return std::exp2(static_cast<double>(qubits)); }

}  // namespace

std::vector<Complex> PauliSum::to_matrix() const {
  const std::size_t qubits = num_qubits();
  require_matrix(qubits, sizeof(Complex) * dimension_of(2 * qubits), "use sparse=True, or apply");
  Run run;
  std::vector<Complex> matrix(std::size_t{1} << 2 * qubits);
  Diagonals(run, gather(), qubits, BitOrder::big)
      .for_each_entry(
          [&](Word row, Word column, Complex entry) { matrix[row << qubits | column] = entry; });
  return matrix;
}

SparseMatrix PauliSum::to_sparse_matrix() const {
  const std::size_t qubits = num_qubits();
  constexpr double kEntryBytes = sizeof(Complex) + sizeof(std::int64_t);
  const char* advice = "use apply, which forms no matrix";
  require_matrix(qubits, kEntryBytes * dimension_of(qubits), advice);
  Run run;
  const Diagonals diagonals(run, gather(), qubits, BitOrder::big);
  // Diagonals may be mostly zeros, so only a count can refuse a matrix that is near the limit.
  require_matrix(qubits, static_cast<double>(diagonals.count()) * dimension_of(qubits), advice);
  SparseMatrix matrix;
  auto& starts = matrix.row_starts;
  starts.resize((std::size_t{1} << qubits) + 1);
  diagonals.for_each_entry(
      [&](Word row, Word /*column*/, Complex entry) { starts[row + 1] += entry != 0.0 ? 1 : 0; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  require_matrix(qubits, kEntryBytes * static_cast<double>(starts.back()), advice);
  matrix.columns.resize(starts.back());
  matrix.values.resize(starts.back());
  std::vector<std::int64_t> next = starts;
  diagonals.for_each_entry([&](Word row, Word column, Complex entry) {
    if (entry == 0.0) return;
    matrix.columns[next[row]] = static_cast<std::int64_t>(column);
    matrix.values[next[row]++] = entry;
  });
  return matrix;
}

std::vector<Complex> PauliSum::apply(std::span<const Complex> vector, BitOrder bit_order) const {
  const auto qubits = static_cast<std::size_t>(std::countr_zero(vector.size()));
  if (!std::has_single_bit(vector.size()) || qubits < num_qubits() ||
      (width().fixed && qubits > num_qubits())) {
    throw std::invalid_argument("widths do not match: vector has " + std::to_string(vector.size()) +
                                " entries, but the operator has " + std::to_string(num_qubits()) +
                                " qubits");
  }
  for (const Complex entry : vector) check_finite(entry, [] { return "an entry of vector"; });
  Run run;
  require_memory(vector.size_bytes());
  std::vector<Complex> result(vector.size());
  Diagonals(run, gather(), qubits, bit_order)
      .for_each_entry([&](Word row, Word column, Complex entry) {
        result[row] += times(entry, vector[column]);
      });
  return result;
}

}  // namespace paulium
