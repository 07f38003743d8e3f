#include "sums/canonical_form.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "paulium/algebra/interrupt.hpp"

namespace paulium::engine {
namespace {

/// A row is a sum whose largest part is about 1. If this little is left, its parts have cancelled.
constexpr double kRounding = 0x1p-46;
constexpr std::int64_t kZeroRow = INT64_MIN / 4;

/// Row k is 2^exponents[k] times that of `matrix`, so that no branch of the state is lost to the
/// range of a double before later sites have weighed it.
struct ScaledRows {
  BondMatrix matrix;
  std::vector<std::int64_t> exponents;
};

double shifted(double number, std::int64_t exponent) {
  constexpr std::int64_t kBeyondRange = 4096;
  return std::ldexp(number, static_cast<int>(std::clamp(exponent, -kBeyondRange, kBeyondRange)));
}

/// A† times the carried matrix, for the two values of the qubit side by side.
ScaledRows absorb(const SiteTensor& tensor, const ScaledRows& carried, bool is_complex) {
  const std::size_t rank = carried.matrix.columns;
  const auto entry = [&](std::size_t row, std::size_t k) {
    return tensor.entries[k * tensor.right + row];
  };
  ScaledRows joined{{}, std::vector(tensor.right, kZeroRow)};
  for (std::size_t row = 0; row < tensor.right; ++row) {
    for (std::size_t k = 0; k < 2 * tensor.left; ++k) {
      const double size = std::max(std::abs(entry(row, k).real()), std::abs(entry(row, k).imag()));
      if (size == 0 || carried.exponents[k / 2] == kZeroRow) continue;
      joined.exponents[row] =
          std::max(joined.exponents[row], carried.exponents[k / 2] + std::ilogb(size));
    }
  }
  joined.matrix.reset(tensor.right, 2 * rank, is_complex);
  BondMatrix adjoint;
  BondMatrix product;
  for (std::size_t s = 0; s < 2; ++s) {
    adjoint.reset(tensor.right, tensor.left, is_complex);
    for (std::size_t at = 0; at < tensor.right * tensor.left; ++at) {
      const std::size_t row = at / tensor.left;
      const std::size_t k = at % tensor.left;
      if (carried.exponents[k] == kZeroRow) continue;
      const std::int64_t by = carried.exponents[k] - joined.exponents[row];
      const Complex value = entry(row, 2 * k + s);
      adjoint.set(row, k, {shifted(value.real(), by), -shifted(value.imag(), by)});
    }
    product.multiply(adjoint, carried.matrix);
    for (std::size_t at = 0; at < tensor.right * rank; ++at)
      joined.matrix.set(at / rank, s * rank + at % rank, product(at / rank, at % rank));
  }
  return joined;
}

BondMatrix columns_of(const BondMatrix& whole, std::size_t first, std::size_t columns) {
  BondMatrix part;
  part.reset(whole.rows, columns, !whole.imag.empty());
  for (std::size_t at = 0; at < whole.rows * columns; ++at)
    part.set(at / columns, at % columns, whole(at / columns, first + at % columns));
  return part;
}

/// Moves the size of each row into its exponent, so that all rows count alike in a factorisation.
void level(ScaledRows& rows) {
  BondMatrix& matrix = rows.matrix;
  for (std::size_t k = 0; k < matrix.rows; ++k) {
    double size = 0;
    for (std::size_t j = 0; j < matrix.columns; ++j) size = std::max(size, std::abs(matrix(k, j)));
    const bool is_zero = size < kRounding;
    rows.exponents[k] = is_zero ? kZeroRow : rows.exponents[k] + std::ilogb(size);
    for (std::size_t j = 0; j < matrix.columns; ++j) {
      if (is_zero) {
        matrix.set(k, j, 0);
        continue;
      }
      const Complex entry = matrix(k, j);
      matrix.set(
          k, j,
          {shifted(entry.real(), -std::ilogb(size)), shifted(entry.imag(), -std::ilogb(size))});
    }
  }
}

}  // namespace

std::vector<SiteMatrices> canonical_adjoints(std::span<const SiteTensor> tensors, bool is_complex) {
  ScaledRows carried{{}, {0}};
  carried.matrix.reset(1, 1, is_complex);
  carried.matrix.set(0, 0, 1);
  std::vector<SiteMatrices> sites;
  for (const SiteTensor& tensor : tensors) {
    carried = absorb(tensor, carried, is_complex);
    InterruptHook::poll();
    level(carried);
    const BondMatrix both = carried.matrix.orthonormalise();
    if (both.rows == 0) throw std::invalid_argument("tensors: the state has norm 0");
    const std::size_t left = both.columns / 2;
    sites.push_back({columns_of(both, 0, left), columns_of(both, left, left)});
  }
  return sites;
}

}  // namespace paulium::engine
