#pragma once

#include <memory>
#include <optional>
#include <span>

#include "paulium/engine/pauli_sum.hpp"
#include "symmetry/usable_group.hpp"

namespace paulium::engine {

/// What a solver's symmetry must leave as it is.
struct SolverInputs {
  const PauliSum* h = nullptr;
  const PauliSum* op = nullptr;
  std::span<const PauliSum> jumps{};
};

/// The options, with a symmetry that was given beside them.
Options with_symmetry(Options options, const std::optional<Symmetry>& symmetry);

/// Collective. Null if the options have no symmetry, or one with no generator. Throws BadArgument
/// for one that the inputs lack.
std::shared_ptr<const SymmetryInUse> solver_symmetry(const Options& options,
                                                     const SolverInputs& inputs);

}  // namespace paulium::engine
