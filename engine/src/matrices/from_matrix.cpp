// Sums from matrices, one generalised diagonal at a time.
#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

#include "matrices/walsh_hadamard.hpp"
#include "sums/basis.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

[[noreturn]] void refuse_shape() {
  throw std::invalid_argument("matrix must be square, with a side that is a power of two");
}

/// `fill(k, diagonal)` adds the k-th diagonal's entries over 2^qubits, by column, and returns the
/// XOR of their rows and columns.
template <class Fill>
PauliSum from_diagonals(std::size_t qubits, std::size_t count, double threshold, Fill fill) {
  const std::size_t size = std::size_t{1} << qubits;
  const auto to_qubits = [&](Word bits) {
    Word reversed = 0;
    for (; bits != 0; bits &= bits - 1) reversed |= Word{1} << (qubits - 1 - lowest_bit(bits));
    return reversed;
  };
  Run run({.threshold = threshold}, {});
  require_memory(std::min(count, run.threads()) * size * sizeof(Complex));
  Truncation truncation(run.options());
  Router router(run, truncation);
  const RowShape shape{1, Numbers::complex};
  const Layout layout = Layout::identity(qubits);
  Written written = router.pass({.from = shape, .uncut = &layout}, [&] {
    run.parallel(count, [&](std::size_t worker, std::size_t k) {
      std::vector<Complex> diagonal(size);
      const Word x = fill(k, diagonal);
      walsh_hadamard(diagonal);
      RowCursor cursor(router.sink(worker));
      for (Word z = 0; z < size; ++z) {
        if (diagonal[z] == 0.0) continue;
        *cursor.next() = to_qubits(x) | to_qubits(z) << 32;
        set_coefficient(cursor.next(), shape, times(diagonal[z], i_to_the(-count_bits(x & z))));
        cursor.advance(1);
      }
      cursor.flush();
    });
  });
  return make_sum(run, {qubits, true}, layout, written.bins.take_all());
}

}  // namespace

PauliSum PauliSum::from_matrix(std::span<const Complex> entries, double threshold) {
  const std::size_t qubits = std::countr_zero(entries.size()) / 2;
  if (entries.empty() || entries.size() != std::size_t{1} << 2 * qubits) refuse_shape();
  for (const Complex entry : entries) check_finite(entry, [] { return "an entry of matrix"; });
  const std::size_t side = std::size_t{1} << qubits;
  return from_diagonals(qubits, side, threshold, [&](Word x, std::vector<Complex>& diagonal) {
    for (Word k = 0; k < side; ++k)
      diagonal[k] = entries[(k ^ x) * side + k] / static_cast<double>(side);
    return x;
  });
}

PauliSum PauliSum::from_sparse_matrix(std::size_t side, std::span<const std::int64_t> rows,
                                      std::span<const std::int64_t> columns,
                                      std::span<const Complex> values, double threshold) {
  if (!std::has_single_bit(side)) refuse_shape();
  const std::size_t qubits = std::countr_zero(side);
  if (qubits > kQubitsPerWord) throw std::invalid_argument("matrix is past the limit of 32 qubits");
  if (rows.size() != values.size() || columns.size() != values.size()) {
    throw std::invalid_argument("each entry of matrix needs one row and one column");
  }
  // The diagonal of each entry, and its place in the lists.
  std::vector<std::pair<Word, std::size_t>> entries;
  for (std::size_t k = 0; k < values.size(); ++k) {
    check_finite(values[k], [] { return "an entry of matrix"; });
    if (static_cast<Word>(rows[k] | columns[k]) >= side) {
      throw std::invalid_argument("an entry of matrix is out of range");
    }
    if (values[k] != 0.0) entries.emplace_back(rows[k] ^ columns[k], k);
  }
  std::sort(entries.begin(), entries.end());
  std::vector<std::size_t> starts{0};
  double least_terms = 0;
  for (std::size_t end = 1; end <= entries.size(); ++end) {
    if (end < entries.size() && entries[end].first == entries[end - 1].first) continue;
    // The entries of a diagonal times the terms that it makes are at least its length.
    least_terms += static_cast<double>(side) / static_cast<double>(end - starts.back());
    starts.push_back(end);
  }
  if (threshold == 0) {
    require_memory(static_cast<std::size_t>(
        std::min(least_terms * RowShape{1, Numbers::complex}.bytes(), 1e19)));
  }
  return from_diagonals(qubits, starts.size() - 1, threshold,
                        [&](std::size_t k, std::vector<Complex>& diagonal) {
                          for (std::size_t at = starts[k]; at < starts[k + 1]; ++at) {
                            const std::size_t entry = entries[at].second;
                            diagonal[columns[entry]] += values[entry] / static_cast<double>(side);
                          }
                          return entries[starts[k]].first;
                        });
}

}  // namespace paulium
