// Small dense matrices on the bonds of a matrix product state. Their sums run in a fixed order, so
// they give the same bits on any processor.
#pragma once

#include <complex>
#include <cstddef>

#include "storage/counted_vector.hpp"

namespace paulium::engine {

struct BondMatrix {
  /// All zeros.
  void reset(std::size_t height, std::size_t width, bool is_complex);
  /// Becomes a·b.
  void multiply(const BondMatrix& a, const BondMatrix& b);
  /// Adds `sign` a·b to the entries up to the diagonal.
  void add_half_product(const BondMatrix& a, const BondMatrix& b, double sign);
  /// Makes of those a matrix whose conjugate transpose is `sign` times itself, times `factor`.
  void complete_half(double sign, double factor);
  /// Becomes the conjugate transpose of another.
  void adjoin(const BondMatrix& other);
  /// Becomes this plus `sign` times its conjugate transpose, all times `factor`.
  void add_adjoint(double sign, double factor);
  /// Returns orthonormal rows that span its own, and becomes the matrix that makes those of them. A
  /// row that keeps under 2^-50 of the longest's length counts as dependent.
  BondMatrix orthonormalise();
  std::complex<double> operator()(std::size_t row, std::size_t column) const {
    return {real[row * columns + column], imag.empty() ? 0 : imag[row * columns + column]};
  }
  void set(std::size_t row, std::size_t column, std::complex<double> value) {
    real[row * columns + column] = value.real();
    if (!imag.empty()) imag[row * columns + column] = value.imag();
  }
  /// The real and the imaginary part of Tr(this† other).
  double dot(const BondMatrix& other) const;
  double imaginary_dot(const BondMatrix& other) const;

  std::size_t rows = 0;
  std::size_t columns = 0;
  /// Row after row. `imag` is empty in a real matrix, and matrices that meet are of one kind.
  CountedVector<double> real;
  CountedVector<double> imag;
};

}  // namespace paulium::engine
