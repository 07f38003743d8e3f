// The derivative for a generator G is the value of i[G, op] / 2. One recording carries `op` at its
// first point, and sums of those commutators with random signs at the others. Its sweep from the
// end then gives the value of each string that went in.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "methods/calls.hpp"
#include "methods/surrogate/recorded_run.hpp"
#include "paulium/engine/algebra.hpp"
#include "runtime/exact_sum.hpp"
#include "schedule/compile.hpp"
#include "sums/agreement.hpp"
#include "sums/hermitian.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// The strings of several operators, the same on all ranks. Each has a node, from 1 up.
class Inputs {
 public:
  using Points = std::array<double, kRecordedPoints>;

  /// Adds these multiples of an operator at the points, but not terms that cannot matter.
  void add(const PauliSum& op, const Points& multiples, const RecordedProgram& program,
           double tolerance) {
    auto& terms = operators_.emplace_back();
    op.for_each_term([&](const Term& term) {
      const double coefficient = term.coefficient.real();
      if (std::abs(coefficient) * program.reach.at_start(term.string) < tolerance) return;
      const auto next = static_cast<Node>(nodes_.size() + 1);
      const auto [entry, is_new] = nodes_.try_emplace(term.string, next);
      if (is_new) strings_.push_back({&entry->first});
      Points& values = strings_[entry->second - 1].values;
      for (unsigned p = 0; p < kRecordedPoints; ++p) values[p] += multiples[p] * coefficient;
      terms.emplace_back(entry->second, coefficient);
    });
  }

  std::size_t size() const { return strings_.size(); }

  double largest() const {
    double largest = 0;
    for (const Input& input : strings_)
      largest = std::max(largest, std::abs(leading_value(input.values.data())));
    return largest;
  }

  void start(Propagator& propagator) const {
    Layout used;
    for (const Input& input : strings_) used.include(*input.string);
    std::vector<Qubit> qubits(used.qubits().begin(), used.qubits().end());
    std::erase(qubits, Layout::kFree);
    const Layout layout = Layout::canonical_for(std::move(qubits));
    const Comm& comm = propagator.router().run().comm();
    propagator.start(layout, Numbers::recorded, [&] {
      RowCursor cursor(propagator.router().sink(0));
      for (std::size_t k = comm.rank(); k < size(); k += comm.size()) {
        const Points& values = strings_[k].values;
        layout.pack(*strings_[k].string, cursor.next());
        Word* const numbers = cursor.next() + layout.words();
        numbers[0] = as_word(leading_value(values.data()));
        numbers[1] = k + 1;
        std::memcpy(numbers + 2, values.data(), sizeof values);
        cursor.advance(static_cast<std::size_t>(as_double(numbers[0]) != 0));
      }
      cursor.flush();
    });
  }

  /// Of each operator, once the pruner has reached the start.
  std::vector<double> values(const Pruner& pruner) const {
    std::vector<double> values;
    for (const auto& terms : operators_) {
      ExactSum sum;
      for (const auto& [node, coefficient] : terms) sum.add(coefficient * pruner.at_centre(node));
      values.push_back(sum.value());
    }
    return values;
  }

 private:
  struct Hash {
    std::size_t operator()(const PauliString& string) const { return string.hash(); }
  };
  struct Input {
    const PauliString* string;
    Points values{};
  };

  std::unordered_map<PauliString, Node, Hash, std::equal_to<>,
                     CountedAllocator<std::pair<const PauliString, Node>>>
      nodes_;
  CountedVector<Input> strings_;
  std::vector<CountedVector<std::pair<Node, double>>> operators_;
};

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

PauliSum checked_generator(std::span<const PauliSum> pool, std::size_t k, std::size_t qubits) {
  const PauliSum whole = pool[k].gather();
  try {
    Circuit(qubits).evolution(1.0, whole);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("pool[" + std::to_string(k) + "]: " + error.what());
  }
  return whole.real().with_width({qubits, true});
}

}  // namespace

PoolGradients pool_gradients(const PauliSum& op, const Circuit& circuit,
                             std::span<const PauliSum> pool, const State& state,
                             const Options& options) {
  const Comm comm = common_comm(options, {std::span(&op, 1), pool});
  return comm.together([&] {
    require_bound(circuit);
    check_recordable(op, circuit, state, options, "pool_gradients");
    const std::size_t qubits = circuit.num_qubits();
    const PauliSum whole =
        as_hermitian(op, "pool_gradients: op").gather().with_width({qubits, true});
    std::vector<PauliSum> generators;
    for (std::size_t k = 0; k < pool.size(); ++k)
      generators.push_back(checked_generator(pool, k, qubits));

    RecordedRun recording(circuit, state, options, comm);
    Agreement(recording.run(), "pool_gradients")
        .add("operators", whole)
        .add("pools", generators)
        .add("circuits", circuit)
        .add("states", state)
        .add_options()
        .check();
    recording.compile({}, {});
    Inputs inputs;
    inputs.add(whole, {1}, recording.program(), 0);
    for (std::size_t k = 0; k < pool.size(); ++k) {
      recording.run().poll();
      const PauliSum change = commutator(generators[k], whole, {.threads = options.threads});
      inputs.add(change * Complex(0, 0.5), random_multiples(k), recording.program(),
                 recording.program().tolerance);
      recording.limit().check();
    }
    const auto outputs = recording.propagate(inputs.largest(), inputs.size(),
                                             [&](Propagator& loop) { inputs.start(loop); });
    const std::vector<double> values = inputs.values(recording.prune(outputs, [](auto&&...) {}));
    return PoolGradients{recording.finish(circuit), values[0], {values.begin() + 1, values.end()}};
  });
}

}  // namespace paulium
