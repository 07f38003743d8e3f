#include "sums/bond_matrix.hpp"

// Eigen's own vectors and its choice of blocks would make the bits depend on the processor. Its
// namespace is renamed, or the linker would mix it with a program's Eigen that has other settings.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#define EIGEN_DEFAULT_L1_CACHE_SIZE (32 << 10)
#define EIGEN_DEFAULT_L2_CACHE_SIZE (512 << 10)
#define EIGEN_DEFAULT_L3_CACHE_SIZE (4 << 20)
#define EIGEN_MPL2_ONLY
#define Eigen paulium_eigen  // NOLINT(readability-identifier-naming)
#include <Eigen/QR>

namespace paulium::engine {
namespace {

using Entries = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A real matrix has an imaginary part with no rows.
template <class Part>
auto view(Part& part, std::size_t columns) {
  using Viewed = std::conditional_t<std::is_const_v<Part>, const Entries, Entries>;
  return Eigen::Map<Viewed>(part.data(), part.size() / columns, columns);
}
auto re(auto& matrix) { return view(matrix.real, matrix.columns); }
auto im(auto& matrix) { return view(matrix.imag, matrix.columns); }

/// Adds `sign` a·b by `add(part, factor, x, y)`. Four real products take half the time of Eigen's
/// complex one.
template <class Add>
void add_by_parts(BondMatrix& to, const BondMatrix& a, const BondMatrix& b, double sign, Add add) {
  add(re(to), sign, re(a), re(b));
  if (to.imag.empty()) return;
  add(re(to), -sign, im(a), im(b));
  add(im(to), sign, re(a), im(b));
  add(im(to), sign, im(a), re(b));
}

BondMatrix bond_matrix_of(const Eigen::MatrixXcd& whole, bool is_complex) {
  BondMatrix parts;
  parts.reset(whole.rows(), whole.cols(), is_complex);
  if (whole.size() == 0) return parts;
  re(parts) = whole.real();
  if (is_complex) im(parts) = whole.imag();
  return parts;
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
  add_by_parts(*this, a, b, 1,
               [](auto to, double sign, auto x, auto y) { to.noalias() += sign * x * y; });
}

void BondMatrix::add_half_product(const BondMatrix& a, const BondMatrix& b, double sign) {
  add_by_parts(*this, a, b, sign, [](auto to, double factor, auto x, auto y) {
    to.template triangularView<Eigen::Lower>() += factor * x * y;
  });
}

void BondMatrix::complete_half(double sign, double factor) {
  re(*this).diagonal() /= 2;
  im(*this).diagonal() /= 2;
  add_adjoint(sign, factor);
}

void BondMatrix::adjoin(const BondMatrix& other) {
  reset(other.columns, other.rows, !other.imag.empty());
  re(*this) = re(other).transpose();
  if (!imag.empty()) im(*this) = -im(other).transpose();
}

void BondMatrix::add_adjoint(double sign, double factor) {
  re(*this) = (factor * (re(*this) + sign * re(*this).transpose())).eval();
  if (!imag.empty()) im(*this) = (factor * (im(*this) - sign * im(*this).transpose())).eval();
}

BondMatrix BondMatrix::orthonormalise() {
  const bool is_complex = !imag.empty();
  Eigen::MatrixXcd transposed = re(*this).transpose().cast<std::complex<double>>();
  if (is_complex) transposed.imag() = im(*this).transpose();
  Eigen::ColPivHouseholderQR<Eigen::MatrixXcd> qr(transposed);
  const Eigen::Index rank = qr.setThreshold(0x1p-50).rank();
  const Eigen::MatrixXcd upper = qr.matrixR().topRows(rank).triangularView<Eigen::Upper>();
  const Eigen::MatrixXcd basis =
      qr.householderQ() * Eigen::MatrixXcd::Identity(transposed.rows(), rank);
  *this = bond_matrix_of(qr.colsPermutation() * upper.transpose(), is_complex);
  return bond_matrix_of(basis.transpose(), is_complex);
}

double BondMatrix::dot(const BondMatrix& other) const {
  return re(*this).cwiseProduct(re(other)).sum() + im(*this).cwiseProduct(im(other)).sum();
}

double BondMatrix::imaginary_dot(const BondMatrix& other) const {
  if (imag.empty()) return 0;
  return (re(*this).cwiseProduct(im(other)) - im(*this).cwiseProduct(re(other))).sum();
}

}  // namespace paulium::engine
