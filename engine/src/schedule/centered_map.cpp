#include "schedule/centered_map.hpp"

namespace paulium::engine {
namespace {

/// Column k has the Pauli coefficients of letter k.
Transfer letters_in_paulis(const SiteBasis& basis) {
  Transfer map = Transfer::identity(1);
  for (unsigned k = 0; k < 3; ++k) {
    map(0, k + 1) = -dot(basis.axes[k], basis.mean) / basis.weight;
    for (unsigned p = 0; p < 3; ++p) map(p + 1, k + 1) = basis.axes[k][p] / basis.weight;
  }
  return map;
}

/// Row p has the coefficients of Pauli matrix p in the letters.
Transfer paulis_in_letters(const SiteBasis& basis) {
  Transfer map = Transfer::identity(1);
  for (unsigned p = 0; p < 3; ++p) {
    map(p + 1, 0) = basis.mean[p];
    for (unsigned k = 0; k < 3; ++k) map(p + 1, k + 1) = basis.axes[k][p] * basis.weight;
  }
  return map;
}

}  // namespace

Transfer CenteredMap::matrix() const {
  Transfer map = *gate;
  for (unsigned q = 0; q < qubits.size(); ++q)
    map = map.then(letters_in_paulis(*after[q]), {&q, 1});
  map = map.transposed();
  for (unsigned q = 0; q < qubits.size(); ++q)
    map = map.then(paulis_in_letters(*before[q]), {&q, 1});
  return map.transposed();
}

}  // namespace paulium::engine
