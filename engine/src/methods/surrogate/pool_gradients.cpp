#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "methods/calls.hpp"
#include "methods/surrogate/inputs.hpp"
#include "methods/surrogate/pool_amplitudes.hpp"
#include "methods/surrogate/recorded_run.hpp"
#include "paulium/engine/algebra.hpp"
#include "schedule/compile.hpp"
#include "sums/agreement.hpp"
#include "sums/hermitian.hpp"
#include "sums/state_frame.hpp"

namespace paulium {
namespace {

using namespace engine;

constexpr std::size_t kGeneratorsPerReport = 8;

/// Their sizes differ too, so that no two commutators cancel at all the points.
Inputs::Points random_multiples(std::size_t generator) {
  Inputs::Points multiples{};
  Word random = mix(1, generator);
  for (unsigned p = 1; p < kRecordedPoints; ++p) {
    random = mix(random, 1);
    const double size = 1 - std::ldexp(static_cast<double>(random >> 12), -53);
    multiples[p] = (random >> 11 & 1) != 0 ? size : -size;
  }
  return multiples;
}

/// Finds the terms of an operator that act on given qubits.
class TermsByQubit {
 public:
  explicit TermsByQubit(const PauliSum& op) : op_(op), terms_(op.terms()) {
    for (std::size_t k = 0; k < terms_.size(); ++k)
      terms_[k].string.for_each_letter([&](Qubit qubit, Letter) { places_[qubit].push_back(k); });
  }

  /// The terms that overlap the generator, or all if those are many.
  PauliSum near(const PauliSum& generator) {
    std::vector<std::size_t> found;
    for (const Term& term : generator.terms()) {
      term.string.for_each_letter([&](Qubit qubit, Letter) {
        found.insert(found.end(), places_[qubit].begin(), places_[qubit].end());
      });
      if (4 * found.size() > terms_.size()) return op_;
    }
    std::vector<Term> terms;
    for (const std::size_t k : std::set(found.begin(), found.end())) terms.push_back(terms_[k]);
    return PauliSum(terms, op_.num_qubits());
  }

 private:
  PauliSum op_;
  std::vector<Term> terms_;
  std::unordered_map<Qubit, std::vector<std::size_t>> places_;
};

/// The threshold holds for the generator over this, so its units do not matter.
double scale_of(const PauliSum& generator) {
  double largest = 0;
  generator.for_each_term([&](const Term& term) {
    if (!term.string.is_identity()) largest = std::max(largest, std::abs(term.coefficient));
  });
  return largest > 0 ? largest : 1;
}

PauliSum checked_generator(std::span<const PauliSum> pool, std::size_t k, std::size_t qubits) {
  const PauliSum whole = pool[k].gather();
  try {
    Circuit(qubits).evolution(1.0, whole);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("pool[" + std::to_string(k) + "]: " + error.what());
  }
  return whole.real().with_width({qubits, true});
}

/// The derivative for a generator G is the value of i[G, op] / 2. One recording carries `op` at its
/// first point, and sums of those commutators with random signs at the others. Its sweep from the
/// end then gives the value of each string that went in.
PoolGradients pool_by_recording(const PauliSum& op, const Circuit& circuit,
                                std::span<const PauliSum> generators, const State& state,
                                const Options& options) {
  RecordedRun recording(circuit, state, options, options.comm);
  recording.compile({}, {});
  recording.run().end_if_only_checking();
  recording.run().report(0, circuit.size(), op.size());
  Inputs inputs;
  inputs.add(op, {1}, recording.program().reach, 0);
  TermsByQubit terms(op);
  Dropped most;
  for (std::size_t k = 0; k < generators.size(); ++k) {
    recording.run().poll();
    if (k % kGeneratorsPerReport == 0) recording.run().report_again();
    const PauliSum change =
        commutator(generators[k], terms.near(generators[k]), {.threads = options.threads});
    const Dropped left_out = inputs.add(change * Complex(0, 0.5), random_multiples(k),
                                        recording.program().reach, recording.program().tolerance);
    if (left_out.sum() > most.sum()) most = left_out;
    recording.limit().check();
  }
  recording.count(most);
  const auto outputs = recording.propagate(inputs.largest(), inputs.size(),
                                           [&](StageLoop& loop) { inputs.start(loop); });
  const std::vector<double> values = inputs.values(recording.prune(outputs, [](auto&&...) {}));
  return {recording.finish(circuit), values[0], {values.begin() + 1, values.end()}};
}

bool suits_amplitudes(const Circuit& circuit, std::span<const PauliSum> generators,
                      const State& state) {
  std::size_t strings = 0;
  for (const PauliSum& generator : generators) strings += generator.size();
  const auto is_noise = [](const Gate& gate) { return gate.kind > GateKind::unitary; };
  return on_axes(state) != nullptr && std::ranges::none_of(circuit.gates(), is_noise) &&
         method_switches.pool_strings.reached_by(circuit.size() == 0 ? SIZE_MAX
                                                                     : strings / circuit.size());
}

}  // namespace

PoolGradients pool_gradients(const PauliSum& op, const Circuit& circuit,
                             std::span<const PauliSum> pool, const State& state,
                             const Options& options) {
  Options shared = options;
  const Comm& comm = shared.comm = common_comm(options, {std::span(&op, 1), pool});
  return comm.together([&] {
    require_bound(circuit);
    check_recordable(op, circuit, state, options, "pool_gradients");
    const std::size_t qubits = circuit.num_qubits();
    const PauliSum whole =
        as_hermitian(op, "pool_gradients: op").gather().with_width({qubits, true});
    std::vector<PauliSum> generators;
    for (std::size_t k = 0; k < pool.size(); ++k)
      generators.push_back(checked_generator(pool, k, qubits));
    {
      Run run(options, comm);
      Agreement(run, "pool_gradients")
          .add("operators", whole)
          .add("pools", generators)
          .add("circuits", circuit)
          .add("states", state)
          .add_options()
          .check();
    }
    std::vector<double> scales;
    for (PauliSum& generator : generators)
      generator = generator / scales.emplace_back(scale_of(generator));
    const auto method =
        suits_amplitudes(circuit, generators, state) ? pool_by_amplitudes : pool_by_recording;
    PoolGradients result = method(whole, circuit, generators, state, shared);
    std::ranges::transform(result.values, scales, result.values.begin(), std::multiplies());
    return result;
  });
}

}  // namespace paulium
