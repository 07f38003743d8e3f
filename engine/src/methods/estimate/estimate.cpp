#include "paulium/engine/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "methods/estimate/estimator.hpp"
#include "methods/propagation/time_series.hpp"
#include "methods/solvers/continuous/times.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Each of about so many runs keeps its numbers.
constexpr std::size_t kBytesOfNumber = 64 * sizeof(Complex);

void check_call(const Recording& recording, const Goal& goal, const Options& options) {
  check_options("estimate", options);
  if (goal.tolerance && !(std::isfinite(*goal.tolerance) && *goal.tolerance > 0))
    throw BadArgument("tolerance", " must be a finite number above 0");
  if (!(goal.seconds >= 0)) throw BadArgument("seconds", " must be 0 or more, and not NaN");
  if (std::isinf(goal.seconds) && !goal.tolerance)
    throw BadArgument("seconds", " must be finite, unless there is a tolerance");
  if (recording.callback)
    throw BadArgument("callback", ": estimate makes many runs, and keeps no operator");
  if (!recording.state && recording.overlaps.empty())
    throw BadArgument("state", ": without one, there must be overlaps to estimate");
}

/// Whether it has three or more equal parts, but for a tenth at each end, which may prepare a state
/// or turn a basis.
bool is_periodic(std::span<const Gate> gates) {
  gates = gates.subspan(gates.size() / 10, gates.size() - gates.size() / 10 * 2);
  // For each prefix, the longest shorter one with which it also ends.
  std::vector<std::uint32_t> borders(gates.size() + 1);
  for (std::size_t k = 1, border = 0; k < gates.size(); borders[++k] = border) {
    while (border > 0 && gates[k] != gates[border]) border = borders[border];
    border += gates[k] == gates[border] ? 1 : 0;
  }
  return 3 * (gates.size() - borders.back()) <= gates.size();
}

/// Collective. For a question whose arguments have been checked.
Estimate answer(Question question, const Goal& goal, const Options& options) {
  Run run(options, question.comm);
  const Recording& recording = question.recording;
  Agreement agreement(run, "estimate");
  agreement.add("operators", question.op, recording.overlaps).add("states", recording.state);
  if (question.circuit != nullptr) agreement.add("circuits", *question.circuit, question.steps);
  if (question.hamiltonian != nullptr)
    agreement.add("Hamiltonians", *question.hamiltonian).add("times", question.times);
  const Word digest = agreement.add_options().check();
  // A later call may ask for more, so these do not name the checkpoint.
  Agreement(run, "estimate").add("tolerances or seconds", goal.tolerance, goal.seconds).check();

  question.is_periodic = question.circuit == nullptr || question.steps.value_or(1) >= 3 ||
                         is_periodic(question.circuit->gates());
  question.magnifies = question.circuit != nullptr && magnifies(*question.circuit);
  question.sizes = sizes_of(run, question.op);
  const Complex identity = question.op.trace();
  if (recording.state) {
    question.scales.push_back(1);
    question.identities.push_back(identity);
  }
  for (const PauliSum& other : recording.overlaps) {
    question.scales.push_back(other.norm());
    question.identities.push_back(std::conj(other.trace()) * identity);
  }
  return Estimator(run, question, goal).complete(digest);
}

Estimate after_circuit(const PauliSum& op, const Circuit& circuit, std::optional<std::size_t> steps,
                       const Recording& recording, const Goal& goal, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, recording.overlaps});
  return comm.together([&] {
    check_call(recording, goal, options);
    check_steps("steps", steps.value_or(0), kBytesOfNumber * (1 + recording.overlaps.size()));
    const Width width = fitted_width(op, circuit);
    for (const PauliSum& other : recording.overlaps) fitted_width(other, circuit);
    if (recording.state) check_state_fits(*recording.state, {width.qubits, true});
    return answer(
        {.op = op, .recording = recording, .circuit = &circuit, .steps = steps, .comm = comm}, goal,
        options);
  });
}

}  // namespace

Estimate estimate(const PauliSum& op, const Circuit& circuit, const State& state, const Goal& goal,
                  const Options& options) {
  return after_circuit(op, circuit, std::nullopt, {state}, goal, options);
}

Estimate estimate(const PauliSum& op, const Circuit& step, std::size_t steps,
                  const Recording& recording, const Goal& goal, const Options& options) {
  return after_circuit(op, step, steps, recording, goal, options);
}

Estimate estimate(const PauliSum& op, const PauliSum& hamiltonian, std::span<const double> times,
                  const Recording& recording, const Goal& goal, const Options& options) {
  const Comm comm = common_comm(options, {{&op, 1}, {&hamiltonian, 1}, recording.overlaps});
  return comm.together([&] {
    check_call(recording, goal, options);
    check_times(times, "times", false);
    if (times.empty()) throw BadArgument("times", " must not be empty");
    if (std::ranges::min(times) < 0 && std::ranges::max(times) > 0)
      throw BadArgument("times", " must not have both signs: make a call for each");
    check_steps("times", times.size(), kBytesOfNumber * (1 + recording.overlaps.size()));
    Width width = width_of(common_width(op.width(), hamiltonian.width()), recording.overlaps);
    if (recording.state) {
      check_state_fits(*recording.state, width);
      width = common_width(width, recording.state->width());
    }
    const PauliSum h = as_hermitian(hamiltonian, "hamiltonian").gather().with_width(width);
    return answer(
        {.op = op, .recording = recording, .hamiltonian = &h, .times = times, .comm = comm}, goal,
        options);
  });
}

}  // namespace paulium
