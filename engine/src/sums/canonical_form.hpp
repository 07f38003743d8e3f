#pragma once

#include <array>
#include <span>
#include <vector>

#include "paulium/engine/state.hpp"
#include "sums/bond_matrix.hpp"

namespace paulium::engine {

/// A matrix for each value of a qubit.
using SiteMatrices = std::array<BondMatrix, 2>;

/// The same state with norm 1, as the adjoints A† of matrices whose A†A add up to the identity on
/// each site. Contracting in another gauge would square its condition number. Throws
/// std::invalid_argument for a state of norm 0.
std::vector<SiteMatrices> canonical_adjoints(std::span<const SiteTensor> tensors, bool is_complex);

}  // namespace paulium::engine
