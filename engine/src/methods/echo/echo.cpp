// docs/correlators.md gives the reasons for the estimate.
#include "paulium/engine/echo.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "methods/echo/kick.hpp"
#include "methods/echo/seeds.hpp"
#include "methods/propagation/circuit_job.hpp"
#include "methods/propagation/ladder.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// An echo lies between -1 and 1.
constexpr double kWholeRange = 2;
constexpr double kSettledBelow = 0.03;
/// Sampling loses interference. Even where none shows, it may be this share of the echo's decay.
constexpr double kHiddenBias = 0.08;
/// Terms this far above the threshold have been built up by paths that add in phase. Sampling such
/// paths holds the operator's front back, so that even an echo of 1 may be wrong. That is in full
/// force once those terms have a tenth of the squared norm, and never quite absent.
constexpr double kCoherentSize = 4;
constexpr double kFullCoherence = 0.1;
constexpr double kLeastCoherence = 0.01;

/// What one seed gives.
struct Sample {
  Quotient echo;
  Quotient coherent;
  Outcome outcome;
};

/// Collective. The sum of (|c| / unit)² over the terms above a size.
double squares_above(Run& run, const Terms& terms, double least, double unit) {
  auto parts = fold_rows(run, terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
    const double size = size_of(row, terms.shape);
    if (size > least) sum.re.add(size / unit * (size / unit));
  });
  return total(run, parts).real();
}

/// `coherent` has, for each rung, the share of the squared norm that is far above the threshold.
double guess_error(const Echo& ladder, const std::vector<std::size_t>& rungs,
                   const std::vector<double>& coherent, std::size_t seeds, double norm) {
  const std::size_t last = rungs[0];
  const auto distance = [&](std::size_t k) {
    return std::abs(ladder.values[rungs[k]] - ladder.value);
  };
  // Few seeds know their own spread badly.
  const double spread = (2 + 1.5 / static_cast<double>(seeds - 1)) * ladder.standard_error[last];
  const double sampled = std::min(1.0, ladder.discarded_norm[last] / norm);
  const double coherence = kLeastCoherence + std::min(1.0, coherent[last] / kFullCoherence);
  const double bias = kHiddenBias * sampled * sampled * std::abs(1.0 - ladder.value) +
                      coherence * sampled * std::sqrt(ladder.thresholds[last] / norm);
  const double drift = std::isnan(distance(1) + distance(2))
                           ? kWholeRange
                           : std::max(distance(1), 0.75 * distance(2));
  return spread + drift + bias;
}

void estimate_uncertainty(Echo& ladder, const std::vector<double>& coherent, std::size_t seeds,
                          double norm, const Options& options) {
  const std::vector<std::size_t> rungs = rising(ladder.thresholds);
  ladder.value = ladder.values[rungs[0]];
  // The ladder does not vary the other limits, so it says nothing of what they have dropped.
  const bool only_sampled = !Truncation(options).has_fixed_cuts() && !ladder.stats.memory_limited;
  const bool has_value = !std::isnan(ladder.value.real());
  double estimate = kWholeRange;
  if (has_value) estimate = std::min(estimate, 4 * ladder.error_bound[rungs[0]] / norm);
  if (has_value && only_sampled && rungs.size() >= 3 && seeds > 1)
    estimate = std::min(estimate, guess_error(ladder, rungs, coherent, seeds, norm));
  ladder.uncertainty = std::min(kWholeRange, estimate + kCliffordTolerance);
  ladder.settled = ladder.uncertainty <= kSettledBelow && ladder.stats.suggested_threshold == 0;
}

}  // namespace

Echo echo(const PauliSum& op, const Circuit& circuit, const Circuit& kick,
          std::span<const double> thresholds, std::size_t seeds, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_sampled_call("echo", op, seeds, options);
    check_thresholds(thresholds);
    const Width width = fitted_width(op, circuit);
    if (kick.num_qubits() != circuit.num_qubits()) {
      throw std::invalid_argument("widths do not match: the circuit has " +
                                  std::to_string(circuit.num_qubits()) +
                                  " qubits, but the kick has " + std::to_string(kick.num_qubits()));
    }
    const Kick compiled_kick(kick, options.max_memory);
    const Options exactly{.max_memory = options.max_memory,
                          .threads = options.threads,
                          .stop_token = options.stop_token,
                          .spill = options.spill};
    {
      Run run(exactly, comm);
      Agreement(run, "echo")
          .add("thresholds", thresholds)
          .add("seeds", seeds)
          .add("kicks", kick)
          .check();
    }
    const double norm = op.norm();
    const double unit = std::ldexp(1.0, std::ilogb(norm));

    Echo ladder;
    ladder.thresholds.assign(thresholds.begin(), thresholds.end());
    CompiledCircuit compiled(circuit, options);
    compiled.share(options);
    const auto run_one = [&](std::size_t k, Options rung) {
      Run exact(exactly, comm);
      if (options.spill.empty()) exact.memory.refuse_growth("the kick, which is applied exactly,");
      exact.memory.set_aside(compiled.program()->bytes() + compiled_kick.bytes());
      exact.memory.require_room("the kick");
      const double threshold = rung.threshold = thresholds[k];
      CircuitJob job(op, compiled, rung, comm);
      job.run().memory.give_terms(compiled_kick.share_of_budget());
      const PauliSum evolved = make_sum(job.run(), width, job.complete().take());
      job.router().free_workspaces();
      const Terms& terms = *evolved.data().terms;
      const double squares = squares_above(exact, terms, 0, unit);
      return Sample{{compiled_kick.overlap(exact, evolved, unit), squares},
                    {squares_above(exact, terms, kCoherentSize * threshold, unit), squares},
                    job.outcome()};
    };
    const Sequence sequence(options);
    Outcomes runs;
    std::vector<double> coherent;
    std::vector<double> suggestions;
    const auto bound_of = [](const Sample& first) { return first.outcome.error_bound; };
    for (const auto& samples :
         run_seeds(sequence, comm, thresholds.size(), seeds, run_one, bound_of)) {
      std::vector<Quotient> quotients;
      std::vector<Quotient> large;
      double& bound = ladder.error_bound.emplace_back();
      double& discarded = ladder.discarded_norm.emplace_back();
      double& suggested = suggestions.emplace_back();
      for (const Sample& sample : samples) {
        quotients.push_back(sample.echo);
        large.push_back(sample.coherent);
        sequence.add(sample.outcome, runs);
        suggested = std::max(suggested, sample.outcome.stats.suggested_threshold);
        bound = std::max(bound, sample.outcome.error_bound);
        discarded = std::max(discarded, sample.outcome.discarded_norm);
      }
      const auto [value, error] = pooled(quotients, bound == 0);
      ladder.values.push_back(value);
      ladder.standard_error.push_back(error);
      coherent.push_back(pooled(large, true).value.real());
    }
    ladder.stats = runs.stats;
    // The higher rungs are meant to be rough.
    ladder.stats.suggested_threshold = suggestions[rising(thresholds)[0]];
    estimate_uncertainty(ladder, coherent, seeds, norm, options);
    return ladder;
  });
}

}  // namespace paulium
