#include "sums/canonical_form.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "paulium/algebra/interrupt.hpp"

namespace paulium::engine {
namespace {

/// A row that loses all but this share of its length to the earlier ones depends on them.
constexpr double kDependent = 0x1p-50;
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

BondMatrix part_of(const BondMatrix& whole, std::size_t top, std::size_t rows, std::size_t first,
                   std::size_t columns) {
  BondMatrix part;
  part.reset(rows, columns, !whole.imag.empty());
  for (std::size_t at = 0; at < rows * columns; ++at)
    part.set(at / columns, at % columns, whole(top + at / columns, first + at % columns));
  return part;
}

/// Gram-Schmidt, twice over. It keeps the zeros of a state with a symmetry. Returns orthonormal
/// rows, and leaves in `rows` how the old ones are made of them.
BondMatrix orthonormalise(ScaledRows& rows) {
  const std::size_t count = rows.matrix.rows;
  const std::size_t length = rows.matrix.columns;
  const bool is_complex = !rows.matrix.imag.empty();
  const std::size_t most = std::min(count, length);
  BondMatrix basis;
  BondMatrix duals;
  BondMatrix weights;
  basis.reset(most, length, is_complex);
  duals.reset(length, most, is_complex);
  weights.reset(count, most, is_complex);
  std::size_t rank = 0;
  BondMatrix along;
  for (std::size_t k = 0; k < count; ++k) {
    InterruptHook::poll();
    BondMatrix row = part_of(rows.matrix, k, 1, 0, length);
    const double size = std::sqrt(row.dot(row));
    if (size == 0) {
      rows.exponents[k] = kZeroRow;
      continue;
    }
    rows.exponents[k] += std::ilogb(size);
    row.scale(shifted(1, -std::ilogb(size)));
    for (int pass = 0; pass < 2; ++pass) {
      along.multiply(row, duals);
      row.add_product(along, basis, -1);
      for (std::size_t j = 0; j < rank; ++j) weights.set(k, j, weights(k, j) + along(0, j));
    }
    const double rest = std::sqrt(row.dot(row));
    if (rest <= kDependent || rank == most) continue;
    for (std::size_t j = 0; j < length; ++j) {
      basis.set(rank, j, row(0, j) / rest);
      duals.set(j, rank, std::conj(basis(rank, j)));
    }
    weights.set(k, rank++, rest);
  }
  if (rank == 0) throw std::invalid_argument("tensors: the state has norm 0");
  rows.matrix = part_of(weights, 0, count, 0, rank);
  return part_of(basis, 0, rank, 0, length);
}

}  // namespace

std::vector<SiteMatrices> canonical_adjoints(std::span<const SiteTensor> tensors, bool is_complex) {
  ScaledRows carried{{}, {0}};
  carried.matrix.reset(1, 1, is_complex);
  carried.matrix.set(0, 0, 1);
  std::vector<SiteMatrices> sites;
  for (const SiteTensor& tensor : tensors) {
    carried = absorb(tensor, carried, is_complex);
    const BondMatrix both = orthonormalise(carried);
    const std::size_t left = both.columns / 2;
    sites.push_back(
        {part_of(both, 0, both.rows, 0, left), part_of(both, 0, both.rows, left, left)});
  }
  return sites;
}

}  // namespace paulium::engine
