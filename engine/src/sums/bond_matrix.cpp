#include "sums/bond_matrix.hpp"

#include <array>

namespace paulium::engine {
namespace {

/// to += sign a·b, for real matrices. `a` has `inner` columns, and the others `width`.
void add_real_product(std::vector<double>& to, const std::vector<double>& a,
                      const std::vector<double>& b, std::size_t inner, std::size_t width,
                      double sign) {
  constexpr std::size_t kAtOnce = 4;
  for (std::size_t row = 0; row * inner < a.size(); ++row) {
    double* const __restrict sum = &to[row * width];
    for (std::size_t k = 0; k < inner;) {
      std::array<double, kAtOnce> x{};
      std::array<const double*, kAtOnce> from{};
      from.fill(b.data());
      std::size_t found = 0;
      for (; k < inner && found < kAtOnce; ++k) {
        if (a[row * inner + k] == 0) continue;
        x[found] = sign * a[row * inner + k];
        from[found++] = &b[k * width];
      }
      if (found == 0) break;
      for (std::size_t j = 0; j < width; ++j)
        sum[j] += (x[0] * from[0][j] + x[1] * from[1][j]) + (x[2] * from[2][j] + x[3] * from[3][j]);
    }
  }
}

}  // namespace

void BondMatrix::reset(std::size_t height, std::size_t width, bool is_complex) {
  rows = height;
  columns = width;
  real.assign(height * width, 0);
  imag.assign(is_complex ? height * width : 0, 0);
}

void BondMatrix::multiply(const BondMatrix& a, const BondMatrix& b) {
  reset(a.rows, b.columns, !a.imag.empty());
  add_product(a, b, 1);
}

void BondMatrix::add_product(const BondMatrix& a, const BondMatrix& b, double sign) {
  add_real_product(real, a.real, b.real, a.columns, columns, sign);
  if (imag.empty()) return;
  add_real_product(real, a.imag, b.imag, a.columns, columns, -sign);
  add_real_product(imag, a.real, b.imag, a.columns, columns, sign);
  add_real_product(imag, a.imag, b.real, a.columns, columns, sign);
}

void BondMatrix::adjoin(const BondMatrix& other) {
  reset(other.columns, other.rows, !other.imag.empty());
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) real[i * columns + j] = other.real[j * rows + i];
    for (std::size_t j = 0; j < columns && !imag.empty(); ++j)
      imag[i * columns + j] = -other.imag[j * rows + i];
  }
}

void BondMatrix::add_adjoint(double sign, double factor) {
  const auto mirror = [&](std::vector<double>& part, double by) {
    for (std::size_t i = 0; i < rows && !part.empty(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const double sum = factor * (part[i * rows + j] + by * part[j * rows + i]);
        part[i * rows + j] = sum;
        part[j * rows + i] = by * sum;
      }
    }
  };
  mirror(real, sign);
  mirror(imag, -sign);
}

void BondMatrix::scale(double factor) {
  for (double& entry : real) entry *= factor;
  for (double& entry : imag) entry *= factor;
}

double BondMatrix::dot(const BondMatrix& other) const {
  double sum = 0;
  for (std::size_t k = 0; k < real.size(); ++k) sum += real[k] * other.real[k];
  for (std::size_t k = 0; k < imag.size(); ++k) sum += imag[k] * other.imag[k];
  return sum;
}

double BondMatrix::imaginary_dot(const BondMatrix& other) const {
  double sum = 0;
  for (std::size_t k = 0; k < imag.size(); ++k)
    sum += real[k] * other.imag[k] - imag[k] * other.real[k];
  return sum;
}

}  // namespace paulium::engine
