// A string that anticommutes with V adds 4 |c|² to the squared norm of the commutator.
#include <algorithm>
#include <stdexcept>
#include <string>

#include "methods/echo/seeds.hpp"
#include "methods/propagation/time_series.hpp"
#include "paulium/engine/echo.hpp"
#include "rules/truncation.hpp"
#include "sums/agreement.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

bool is_unitary(const Circuit& circuit) {
  return std::all_of(circuit.gates().begin(), circuit.gates().end(), [](const Gate& gate) {
    return !gate.channel || gate.channel->matrices().size() == 1;
  });
}

/// For each qubit the correlator, and then the squared norm, both over that of the first operator.
Measurement correlators(Letter letter, double first_norm) {
  const auto numbers = [=](Run& run, const PauliSum& now) {
    const double share = norm_of(run, *now.data().terms).value() / first_norm;
    std::vector<double> found;
    for (const auto& [none, x, y, z] : site_weights_of(run, now)) {
      const double others = letter == Letter::X ? y + z : letter == Letter::Y ? x + z : x + y;
      found.push_back(4 * others * share * share);
    }
    found.push_back(share * share);
    return found;
  };
  return {"otoc " + std::to_string(static_cast<int>(letter)), numbers};
}

}  // namespace

Otoc otoc(const PauliSum& op, const Circuit& step, std::size_t steps, Letter letter,
          std::size_t seeds, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_sampled_call("otoc", op, seeds, options);
    if (letter == Letter::I) throw std::invalid_argument("letter must be X, Y or Z");
    const std::size_t qubits = fitted_width(op, step).qubits;
    check_steps("steps", steps, seeds * (kBytesOfTime + 2 * sizeof(Complex) * qubits));
    {
      Run run(options, comm);
      Agreement(run, "otoc").add("seeds", seeds).check();
    }
    const Measurement measurement = correlators(letter, op.norm());
    CompiledCircuit compiled(step, options);
    const Sequence sequence(options);
    Otoc result;
    Outcomes accounts;
    std::vector<std::vector<std::vector<Complex>>> runs;
    compiled.share(options);
    const auto run_one = [&](std::size_t /*problem*/, const Options& own) {
      Series series =
          run_series(op, compiled, steps, {.state = std::nullopt}, measurement, own, comm);
      series.op = {};
      return series;
    };
    const auto bound = [](const Series& first) { return first.error_bound.back(); };
    auto all = run_seeds(sequence, comm, 1, seeds, run_one, bound);
    for (Series& series : all[0]) {
      runs.push_back(std::move(series.overlaps));
      sequence.add({.stats = series.stats}, accounts);
      result.error_bound.resize(steps + 1);
      result.discarded_norm.resize(steps + 1);
      for (std::size_t t = 0; t <= steps; ++t) {
        result.error_bound[t] = std::max(result.error_bound[t], series.error_bound[t]);
        result.discarded_norm[t] = std::max(result.discarded_norm[t], series.discarded_norm[t]);
      }
    }
    result.stats = accounts.stats;

    // Sampling lets the norm wander. Where it is known to be constant, each run is divided by its
    // own.
    const bool keeps_norm =
        is_unitary(step) && !Truncation(options).has_fixed_cuts() && !result.stats.memory_limited;
    std::vector<Quotient> quotients(runs.size());
    for (std::size_t t = 0; t <= steps; ++t) {
      auto& values = result.values.emplace_back();
      auto& errors = result.standard_error.emplace_back();
      for (std::size_t q = 0; q < qubits; ++q) {
        for (std::size_t k = 0; k < runs.size(); ++k)
          quotients[k] = {runs[k][t][q], keeps_norm ? runs[k][t].back().real() : 1};
        const auto [value, error] = pooled(quotients, result.error_bound[t] == 0);
        values.push_back(value.real());
        errors.push_back(error);
      }
    }
    return result;
  });
}

}  // namespace paulium
