// With G and H both taken back through the circuit, the derivative is -Im ⟨s|GH|s⟩. That is an
// inner product of their amplitudes, so each string of G costs one lookup.
#include "methods/surrogate/pool_amplitudes.hpp"

#include "kernels/strings/strings.hpp"
#include "methods/calls.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/amplitudes.hpp"
#include "sums/basis.hpp"
#include "sums/expectation.hpp"
#include "sums/state_frame.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Two truncated factors err about this much more than one recording does.
constexpr double kFinerThreshold = 4;

double derivative(const Layout& layout, const Terms& generator, const SumData& amplitudes,
                  const ProductState& state) {
  const StateFrame frame(layout, state);
  const Strings<0> strings(layout.words());
  const Relayout there(layout, amplitudes.layout);
  std::vector<Word> flip(strings.words());
  std::vector<Word> key(amplitudes.layout.words());
  ExactSum sum;
  for_each_row(generator, [&](const Word* row) {
    const double value = frame.enter(row, flip.data()) * as_double(row[strings.words()]);
    const Complex phase = i_to_the(strings.y_count(flip));
    for (Word& word : flip) word &= kLowHalf;
    there(flip.data(), key.data());
    // It may flip a qubit that the operator lacks.
    if (weight_of(key, key.size()) != weight_of(flip, flip.size())) return;
    if (const Word* match = find_row(amplitudes, key.data()))
      sum.add(-value * times(std::conj(phase), coefficient(match, amplitudes.terms->shape)).imag());
  });
  return sum.value();
}

}  // namespace

PoolGradients pool_by_amplitudes(const PauliSum& op, const Circuit& circuit,
                                 std::span<const PauliSum> generators, const State& state,
                                 const Options& options) {
  const ProductState& product = *on_axes(state);
  const Comm& comm = options.comm;
  Options finer = options;
  finer.threshold /= kFinerThreshold;
  const Sequence sequence(finer);
  CompiledCircuit compiled(circuit, finer);
  PoolGradients result;
  PauliSum amplitudes;
  {
    CircuitJob job(op, compiled, finer, comm);
    const auto [layout, terms] = job.complete().take();
    Router router(job.run());
    Terms rows = amplitude_rows(router, layout, terms, product);
    amplitudes = make_sum(job.run(), op.width(), layout, std::move(rows)).gather();
    result = {job.outcome(), amplitudes.trace().real(), std::vector<double>(generators.size())};
  }

  // Each rank takes generators of its own.
  const auto ranks = static_cast<std::size_t>(comm.size());
  const auto rank = static_cast<std::size_t>(comm.rank());
  const auto run_one = [&](std::size_t turn, Options own) {
    const SumData& generator = generators[turn * ranks + rank].data();
    double& value = result.values[turn * ranks + rank];
    if (circuit.size() == 0) {
      value = derivative(generator.layout, *generator.terms, amplitudes.data(), product);
      return 0.0;
    }
    if (ranks > 1) own.progress = {};
    CircuitJob job(generators[turn * ranks + rank], compiled, own, {});
    const auto [layout, terms] = job.complete().take();
    value = derivative(layout, terms, amplitudes.data(), product);
    return job.outcome().discarded_norm;
  };
  compiled.share(finer);
  double worst = 0;
  for (const double lost :
       sequence.run_each((generators.size() + ranks - 1 - rank) / ranks, {}, run_one))
    worst = std::max(worst, lost);
  transport::all_reduce(comm, result.values, transport::Reduction::sum);
  worst = transport::reduced(comm, worst, transport::Reduction::max);
  // What a generator has lost meets only the amplitudes of other states.
  result.discarded_norm =
      std::hypot(result.discarded_norm, worst * (amplitudes - result.value).norm());
  result.stats.suggested_threshold *= kFinerThreshold;
  result.stats.seconds = sequence.seconds();
  return result;
}

}  // namespace paulium::engine
