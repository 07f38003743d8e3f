// Krylov methods and continuous time. They take the truncation, rank and checkpoint options of
// `propagate`, and cut after each product or step. A `symmetry` is that of the options.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"

namespace paulium {

/// The error figures of `Outcome` as they stood at each entry of a result.
struct Outcomes {
  std::vector<double> error_bound{};
  std::vector<double> discarded_norm{};
  Stats stats{};
};

/// A function of Lanczos coefficients at several points.
template <class Number>
struct Curve {
  std::vector<Number> values{};
  /// How far the last coefficient, or the uncertainty of all, moved each value or one at an earlier
  /// time. Where that is not small, more are needed.
  std::vector<double> drift{};
  /// How many it has used: those before the first whose uncertainty is over 5%.
  std::size_t coefficients = 0;
};

struct Lanczos : Outcomes {
  /// Tr(O† O(t)) / Tr(O†O), for O(t) = exp(iht) O exp(-iht).
  Curve<Complex> autocorrelation(std::span<const double> times) const;
  /// The density of the frequencies in that, with integral 1. Each is spread to a Lorentzian whose
  /// half width is `broadening`.
  Curve<double> spectral_function(std::span<const double> omegas, double broadening) const;

  std::vector<double> b{};
  /// The diagonal of the Lanczos matrix. It is zero for a Hermitian operator.
  std::vector<double> a{};
  /// The strings, or orbits, of each new vector.
  std::vector<std::size_t> terms{};
  /// Whether the Krylov space closed. Then `b` ends at the last coefficient that is not zero.
  bool closed = false;
  /// An estimate of how far truncation has moved each of `b`. Where it has another length than
  /// `b`, all of those count as known.
  std::vector<double> uncertainty{};
};

/// `Lanczos::uncertainty`, from `b` and `discarded_norm`.
std::vector<double> uncertainty_of(const Lanczos& lanczos);

struct Moments : Outcomes {
  std::vector<double> values{};
  /// The strings, or orbits, of each nested commutator.
  std::vector<std::size_t> terms{};
};

struct Series : Outcomes {
  /// One for each time, if there is a state.
  std::vector<Complex> values{};
  /// For each time, `overlaps[k].overlap(op)` for each k.
  std::vector<std::vector<Complex>> overlaps{};
  /// At the last time.
  PauliSum op{};
  /// If `op` has one string for each orbit: the group, for `expand_orbits`.
  std::optional<Symmetry> symmetry{};
};

struct Thermal : Outcomes {
  /// For each inverse temperature, one for each observable.
  std::vector<std::vector<Complex>> values{};
  /// The logarithm of Tr(exp(-βh)) / 2^n.
  std::vector<double> log_z{};
};

/// b_1 to b_steps of [h, .], from op / op.norm(). Truncation acts on the normalised vectors.
Lanczos lanczos(const PauliSum& h, const PauliSum& op, std::size_t steps,
                const std::optional<Symmetry>& symmetry = {}, const Options& options = {});

/// The squared norms of the first `count` nested commutators of h with op / op.norm(). Truncation
/// acts on each as if it were normalised.
Moments moments(const PauliSum& h, const PauliSum& op, std::size_t count,
                const std::optional<Symmetry>& symmetry = {}, const Options& options = {});

/// Tr(h^k) / 2^n, from powers up to half of k. The error figures are for those powers.
Expectation trace_power(const PauliSum& h, std::size_t k,
                        const std::optional<Symmetry>& symmetry = {}, const Options& options = {});

struct Evolution {
  std::vector<PauliSum> jumps{};
  std::optional<State> state{};
  std::vector<PauliSum> overlaps{};
  /// Bounds each step's integration error, as a share of the 2-norm of the operator without its
  /// identity term. The error figures leave that out.
  double tolerance = 1e-8;
  /// The operator, h and the set of jumps must be invariant. The state and the overlaps need not.
  std::optional<Symmetry> symmetry{};
  /// With a symmetry, whether the result's operator has all its strings. Otherwise it has one for
  /// each orbit, which takes less memory, and `expand_orbits` gives the rest.
  bool expands_result = true;
};

/// The invariant sum in which each string's whole orbit has its coefficient. No two of the strings
/// may be in one orbit.
PauliSum expand_orbits(const PauliSum& op, const Symmetry& symmetry);

/// Solves dO/dt = i[h, O] + sum(L†OL - {L†L, O} / 2) from `op` at t = 0, or its adjoint in the
/// Schrödinger picture. The times are visited in order, and those on the way to the last change no
/// other value.
Series evolve(const PauliSum& op, const PauliSum& h, std::span<const double> times,
              const Evolution& evolution = {}, const Options& options = {});

/// Expectation values in exp(-βh), by imaginary time. Past ten qubits, each string takes its value
/// from a neighbourhood that grows until it settles, and throws std::invalid_argument if truncation
/// prevents that. Truncation acts on the neighbourhood's state, scaled to a normalised trace of 1.
Thermal thermal(const PauliSum& h, std::span<const double> betas,
                std::span<const PauliSum> observables, const Options& options = {});

}  // namespace paulium
