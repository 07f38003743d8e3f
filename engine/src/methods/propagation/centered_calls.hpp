// The calls that give values, in the centered basis. Their arguments have been checked as far as
// both bases need. All are collective.
#pragma once

#include "methods/propagation/uncertainty.hpp"
#include "paulium/engine/propagate.hpp"

namespace paulium::engine {

/// Each state has bases of its own, so each pair takes a run. An operator's error figures are the
/// largest over the states.
Expectations centered_expectations(std::span<const PauliSum> ops, const Circuit& circuit,
                                   std::span<const State> states, const Options& options,
                                   const Comm& comm);

/// Each final time takes a run.
Profile centered_profile(std::span<const PauliSum> ops, const Circuit& step, std::size_t steps,
                         const State& state, const Options& options, const Comm& comm);

/// Throws BadArgument for a recording that needs the operator.
Series centered_series(const PauliSum& op, const Circuit& step, std::size_t steps,
                       const Recording& recording, const Options& options, const Comm& comm);

/// The values and error figures, and the evidence that depends on the basis.
Convergence centered_ladder(const PauliSum& op, const Circuit& circuit,
                            std::span<const double> thresholds, const State& state,
                            const Options& options, const Comm& comm, Evidence& evidence);

}  // namespace paulium::engine
