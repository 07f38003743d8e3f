// Products of sums. Either factor may be spread over ranks, and then so is the result. Memory
// follows the result and not the number of pairs. Terms are merged before `threshold` cuts them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

PauliSum multiply(const PauliSum& a, const PauliSum& b, const Options& options = {});
/// ab - ba. With local terms, it costs by the pairs that overlap.
PauliSum commutator(const PauliSum& a, const PauliSum& b, const Options& options = {});
/// ab + ba.
PauliSum anticommutator(const PauliSum& a, const PauliSum& b, const Options& options = {});
/// The same, with what their truncation dropped.
PauliSum multiply_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                            Outcome& dropped);
PauliSum commutator_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                              Outcome& dropped);
PauliSum anticommutator_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                                  Outcome& dropped);
PauliSum power(const PauliSum& op, std::size_t exponent, const Options& options = {});

/// Sums that add up to `op`, in each of which all terms commute. With `qubit_wise`, they also
/// commute on each qubit. Larger terms choose their group first.
std::vector<PauliSum> group_commuting(const PauliSum& op, bool qubit_wise = false);

/// An orthonormal basis of the Lie algebra of the generators, under i[a, b]. Throws
/// std::invalid_argument if its dimension would pass `max_dimension`.
std::vector<PauliSum> lie_closure(std::span<const PauliSum> generators,
                                  std::optional<std::size_t> max_dimension = {});

}  // namespace paulium
