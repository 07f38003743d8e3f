#include "sums/amplitudes.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/strings/strings.hpp"
#include "paulium/engine/algebra.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/agreement.hpp"
#include "sums/basis.hpp"
#include "sums/expectation.hpp"
#include "sums/measures.hpp"
#include "sums/state_frame.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

Terms engine::amplitude_rows(Router& router, const Layout& layout, const Terms& terms,
                             const ProductState& state) {
  Run& run = router.run();
  const StateFrame frame(layout, state);
  const std::size_t words = terms.shape.words;
  const Shuffle merge{
      .shape = {words, Numbers::complex},
      .rows = transport::reduced(run.comm(), terms.size(), transport::Reduction::sum),
      .kernel = run.kernels().merge_unordered};
  return merge(router, [&] {
    run.for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
      RowCursor cursor(router.sink(worker));
      for_each_row(block.span(), terms.shape, [&](const Word* row) {
        Word* const flip = cursor.next();
        const double sign = frame.enter(row, flip);
        const Complex phase = sign * i_to_the(Strings<0>(words).y_count(flip));
        for (std::size_t w = 0; w < words; ++w) flip[w] &= kLowHalf;
        set_coefficient(flip, merge.shape, times(phase, coefficient(row, terms.shape)));
        cursor.advance(1);
      });
      cursor.flush();
    });
  });
}

namespace {

/// Collective.
Terms amplitudes_in(Run& run, const PauliSum& op, const State& state, std::string_view call) {
  check_state_fits(state, op.width());
  Agreement(run, call).add("operators", op).add("states", state).check();
  Router router(run);
  return amplitude_rows(router, op.data().layout, *op.data().terms, *on_axes(state));
}

}  // namespace

Amplitudes PauliSum::amplitudes(const State& state) const {
  return comm().together([&] {
    if (!is_basis_state(state))
      throw BadArgument("state", ": amplitudes are those of a basis state, such as \"0110\"");
    Run run(comm());
    Terms rows = amplitudes_in(run, *this, state, "amplitudes");
    const Width whole{std::max(num_qubits(), state.width().qubits)};
    Arrays arrays = make_sum(run, whole, data_->layout, std::move(rows)).gather().to_arrays();
    return Amplitudes{arrays.words, std::move(arrays.x), std::move(arrays.coefficients)};
  });
}

double PauliSum::variance(const State& state) const {
  return comm().together([&] {
    if (on_axes(state) == nullptr) {
      // The mean goes first, so that a small variance is not a difference of large numbers.
      const PauliSum rest = *this - expectation(state);
      return std::max(0.0, multiply(rest.adjoint(), rest).expectation(state).real());
    }
    Run run(comm());
    const Norm norm = norm_of(run, amplitudes_in(run, *this, state, "variance"), nullptr, false);
    const double variance = norm.squares * norm.unit * norm.unit;
    if (std::isinf(variance)) throw std::overflow_error("the result is past the range of a double");
    return variance;
  });
}

}  // namespace paulium
