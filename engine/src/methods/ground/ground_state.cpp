#include "paulium/engine/ground_state.hpp"

#include <cmath>

#include "methods/calls.hpp"
#include "methods/ground/ground_job.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/state_frame.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// For a real, whole sum.
PauliSum in_frame(const PauliSum& op, const ProductState& state) {
  const SumData& data = op.data();
  const RowShape shape = data.terms->shape;
  const StateFrame frame(data.layout, state);
  Run run(options_for_terms(op.size()), {});
  Terms rows = map_rows(run, data.terms->blocks, shape, shape, [&](const Word* row, Word* to) {
    return to[shape.words] = as_word(frame.enter(row, to) * as_double(row[shape.words])), true;
  });
  return make_sum(run, {std::max(op.num_qubits(), state.width().qubits), true}, data.layout,
                  std::move(rows));
}

}  // namespace

GroundState ground_state(const PauliSum& hamiltonian, const State& state, const FlowGoal& goal,
                         const Options& options) {
  const Comm comm = common_comm(hamiltonian.comm(), options.comm);
  return comm.together([&] {
    check_options("ground_state", options);
    if (!(goal.seconds >= 0)) throw BadArgument("seconds", " must be 0 or more, and not NaN");
    if (std::isinf(goal.seconds) && options.threshold == 0)
      throw BadArgument("seconds", " must be finite, unless there is a threshold");
    const ProductState* const product = on_axes(state);
    if (product == nullptr)
      throw BadArgument("state", ": a flow starts from a product of 01+-rl, such as \"0101\"");
    check_state_fits(state, hamiltonian.width());
    Run run(options, comm);
    Agreement agreement(run, "ground_state");
    const Word digest =
        agreement.add("Hamiltonians", hamiltonian).add("states", state).add_options().check();
    // A later call may give more time, so it does not name the checkpoint.
    Agreement(run, "ground_state").add("seconds", goal.seconds).check();
    const PauliSum whole = in_frame(as_hermitian(hamiltonian, "hamiltonian").gather(), *product);
    if (const double norm = (whole - whole.trace()).norm();
        norm != 0 && std::abs(std::log10(norm)) > 50)
      throw BadArgument("hamiltonian", ": its norm must lie between 1e-50 and 1e50, so scale it");
    GroundJob job(run, whole, *product, goal);
    // Each flow has a truncation of its own.
    Truncation none;
    run_job(job, run, none, digest);
    return job.result();
  });
}

}  // namespace paulium
