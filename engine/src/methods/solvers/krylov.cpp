// Nested commutators and powers. Vectors keep their raw coefficients and are scaled only by powers
// of two or inside the next product, so sums with whole coefficients stay exact as long as doubles
// can hold them.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <stdexcept>

#include "methods/solvers/solver.hpp"
#include "sums/hermitian.hpp"

namespace paulium {
namespace {

using namespace engine;

/// The Krylov space has closed when a coefficient is this small beside the scale of the others.
constexpr double kClosure = 1e-9;
/// Or beside the largest coupling: rounding leaves about 1e-16 of that in a conserved operator.
constexpr double kCouplingRounding = 1e-13;

double share_after(std::size_t step, std::size_t steps) {
  return static_cast<double>(step + 1) / static_cast<double>(steps);
}

/// What `lanczos` and `moments` start from.
struct Krylov {
  Krylov(Solver& solver, const PauliSum& h, const PauliSum& op)
      : width(solver.width_of(h.width(), op.width())),
        // i[h, .] keeps real coefficients real, and has the norms of [h, .].
        liouvillian(Superoperator::lindbladian(h, {}, Picture::heisenberg)) {
    for (const Action& action : liouvillian.actions) {
      if (!action.factor.is_identity())
        coupling = std::max(coupling, std::abs(action.coefficient) / 2);
    }
    if (op.size() == 0) throw BadArgument("op", " is the empty sum, so it cannot be normalised");
    first = solver.take(op);
    norm = solver.norm(first);
  }

  Width width;
  Superoperator liouvillian;
  double coupling = 0;
  PauliSum first;
  Norm norm;
};

}  // namespace

Lanczos lanczos(const PauliSum& h, const PauliSum& op, std::size_t steps,
                const std::optional<Symmetry>& symmetry, const Options& options) {
  const Options all = with_symmetry(options, symmetry);
  const Comm comm = common_comm(options, {{&h, 1}, {&op, 1}});
  return comm.together([&] {
    check_options("lanczos", all);
    Solver solver(all, comm, {&h, &op});
    Agreement agreement(solver.run(), "lanczos");
    agreement.add("operators", h, op).add("step counts", steps).check();
    const Krylov krylov(solver, as_hermitian(h, "h"), op);
    const Superoperator& same = Superoperator::identity();
    Lanczos result;
    // The Lanczos vectors are these divided by their sizes, up to powers of i.
    PauliSum previous;
    PauliSum current;
    double previous_size = 1;
    double size = krylov.norm.value();
    const auto start = [&] {
      current = solver.cut(krylov.first, size);
      // It would seem to be conserved.
      if (current.size() == 0)
        throw BadArgument("op", " has no term that the truncation keeps, once normalised");
    };
    const auto step = [&] {
      solver.run().report(result.b.size(), steps, current.size());
      solver.allow_error_share(share_after(result.b.size(), steps));
      const double last = result.b.empty() ? 0 : result.b.back();
      std::vector<Image> images{{krylov.liouvillian, current, 1 / size},
                                {same, previous, last / previous_size}};
      double diagonal = 0;
      if (!current.is_real() ||
          (solver.orbits() != nullptr && !solver.orbits()->has_real_phases())) {
        RawSum moved = add_images(solver.router(), {images.data(), 1}, solver.orbits());
        const PauliSum image = make_sum(solver.run(), krylov.width, std::move(moved));
        diagonal = solver.overlap(current, image).imag() / size;
        images.push_back({same, current, {0, -diagonal / size}});
      }
      Norm norm;
      PauliSum next = solver.combine_normalised(images, krylov.width, norm);
      result.a.push_back(diagonal);
      double scale = std::abs(diagonal);
      for (const double b : result.b) scale = std::max(scale, b);
      result.closed =
          norm.value() <= std::max(kClosure * scale, kCouplingRounding * krylov.coupling);
      if (result.closed) return;
      result.b.push_back(norm.value());
      result.terms.push_back(next.size());
      append_errors(solver.dropped(), result);
      previous = std::exchange(current, std::move(next));
      previous_size = std::exchange(size, norm.value());
    };
    solver.iterate(
        agreement,
        {.sums = {&previous, &current},
         .numbers = SavedNumbers::of(previous_size, size, result.b, result.a, result.terms,
                                     result.closed, result.error_bound, result.discarded_norm),
         .start = start,
         .step = step,
         .finished = [&] { return result.closed || result.b.size() == steps; }});
    result.uncertainty = uncertainty_of(result);
    result.stats = solver.run().final_stats();
    return result;
  });
}

/// What is dropped from a vector spreads faster than the rest, so its squared norm is taken to
/// double at each step. A small coefficient enlarges it further. The constants were fitted to spin
/// chains, ladders and planes, under each kind of cut.
std::vector<double> uncertainty_of(const Lanczos& lanczos) {
  const std::vector<double>& b = lanczos.b;
  std::vector<double> uncertainty;
  double discarded = 0;
  double squares = 0;
  double largest = 0;
  for (std::size_t k = 0; k < std::min(b.size(), lanczos.discarded_norm.size()); ++k) {
    const double so_far = std::pow(lanczos.discarded_norm[k], 2);
    const double added = std::max(0.0, so_far - std::exchange(discarded, so_far));
    largest = std::max(largest, b[k]);
    // A coefficient comes before its own vector's cut, but the first figure has the operator's too.
    uncertainty.push_back(largest * std::sqrt(k == 0 ? added : squares));
    if (squares > 0) squares *= 2 * std::pow(std::max(1.0, b[k - 1] / b[k]), 2);
    squares += added;
  }
  return uncertainty;
}

Moments moments(const PauliSum& h, const PauliSum& op, std::size_t count,
                const std::optional<Symmetry>& symmetry, const Options& options) {
  const Options all = with_symmetry(options, symmetry);
  const Comm comm = common_comm(options, {{&h, 1}, {&op, 1}});
  return comm.together([&] {
    check_options("moments", all);
    check_steps("n", count, 4 * sizeof(double));
    Solver solver(all, comm, {&h, &op});
    Agreement agreement(solver.run(), "moments");
    agreement.add("operators", h, op).add("counts", count).check();
    const Krylov krylov(solver, as_hermitian(h, "h"), op);
    Moments result;
    PauliSum current;
    Norm norm = krylov.norm;
    // The nested commutator is `current` times this, in the unit of the first norm.
    double scale = 1 / norm.unit;
    const auto step = [&] {
      solver.run().report(result.values.size(), count, current.size());
      solver.allow_error_share(share_after(result.values.size(), count));
      const double unit = norm.squares > 0 ? norm.unit : 1;
      const std::vector<Image> images{{krylov.liouvillian, current, 1 / unit}};
      std::size_t& terms = result.terms.emplace_back();
      if (result.terms.size() < count) {
        terms = (current = solver.combine_normalised(images, krylov.width, norm)).size();
      } else {
        norm =
            solver.norm_of_images(images, std::exp2(std::logb(krylov.coupling + DBL_MIN)), terms);
        current = PauliSum().distribute(comm);
      }
      scale *= unit;
      const double moment = norm.squares / krylov.norm.squares * std::pow(scale * norm.unit, 2);
      if (!std::isfinite(moment))
        throw std::overflow_error("a moment is past the range of a double");
      result.values.push_back(moment);
      append_errors(solver.dropped(), result);
    };
    solver.iterate(agreement, {.sums = {&current},
                               .numbers = SavedNumbers::of(
                                   norm.squares, norm.unit, scale, result.values, result.terms,
                                   result.error_bound, result.discarded_norm),
                               .start = [&] { current = solver.cut(krylov.first, norm.value()); },
                               .step = step,
                               .finished = [&] { return result.values.size() == count; }});
    result.stats = solver.run().final_stats();
    return result;
  });
}

Expectation trace_power(const PauliSum& h, std::size_t k, const std::optional<Symmetry>& symmetry,
                        const Options& options) {
  const Options all = with_symmetry(options, symmetry);
  const Comm comm = common_comm(options, {{&h, 1}});
  return comm.together([&] {
    check_options("trace_power", all);
    check_steps("k", k, 0);
    Solver solver(all, comm, {&h});
    Agreement agreement(solver.run(), "trace_power");
    agreement.add("operators", h).add("powers", k).check();
    const Width width = solver.width_of(h.width(), {});
    // Powers of h commute with it, so the pairs that anticommute cancel.
    const Superoperator times_h = Superoperator::times(h, Pairing::commuting, 1);
    PauliSum lower;
    PauliSum upper;
    std::size_t exponent = 0;
    const auto step = [&] {
      solver.run().report(exponent, k - k / 2, upper.size());
      solver.allow_error_share(share_after(exponent, k - k / 2));
      lower = upper;
      upper = solver.combine({{times_h, lower}}, width);
      if (2 * ++exponent == k) lower = upper;
    };
    solver.iterate(
        agreement,
        {.sums = {&lower, &upper},
         .numbers = SavedNumbers::of(exponent),
         .start = [&] { lower = upper = solver.take(PauliSum("I").with_width(h.width())); },
         .step = step,
         .finished = [&] { return exponent == k - k / 2; }});
    const Complex value = solver.overlap(lower.adjoint(), upper);
    // Products of far terms wrap at once, and the trace is that of a finite lattice anyway.
    solver.run().stats.wrapped = false;
    return Expectation{solver.outcome(), value};
  });
}

}  // namespace paulium
