#include "methods/estimate/method_runs.hpp"

#include <algorithm>

#include "methods/calls.hpp"
#include "methods/estimate/time_grid.hpp"
#include "methods/propagation/time_series.hpp"
#include "paulium/engine/find_symmetry.hpp"
#include "paulium/engine/models.hpp"

namespace paulium::engine {
namespace {

Circuit step_of(const Question& question, const Integration& integration) {
  return trotter(*question.hamiltonian, integration.time_step, 1, integration.order);
}

Answer answer_of(const Series& series) {
  Answer answer{series};
  for (std::size_t time = 0; time < series.error_bound.size(); ++time) {
    if (!series.values.empty()) answer.numbers.push_back(series.values[time]);
    std::ranges::copy(series.overlaps[time], std::back_inserter(answer.numbers));
  }
  return answer;
}

}  // namespace

bool merging_pays(const Question& question, const Method& method, const Options& options) {
  // A term costs about four times as much.
  constexpr double kLeastOrder = 6;
  if (method.is_continuous())
    return find_symmetry({.sums = {*question.hamiltonian, question.op}}).order() >= kLeastOrder;
  const auto pays_in = [&](const Circuit& circuit) {
    const auto found =
        SymmetricCircuit::of(circuit, readouts_of(question.recording, question.is_curve()),
                             {.max_memory = options.max_memory, .symmetry = Symmetry::automatic()});
    return found && found->symmetry->group.order() >= kLeastOrder;
  };
  return method.integration ? pays_in(step_of(question, *method.integration))
                            : pays_in(*question.circuit);
}

MethodRuns::MethodRuns(const Question& question, const Method& method, const Options& options)
    : question_(question), method_(method) {
  const auto add = [&](const Circuit& circuit, std::optional<std::size_t> steps) {
    runs_.emplace_back(question.op, circuit, question.recording,
                       CircuitRuns::Settings{.steps = steps, .ignores_ranks = true}, options,
                       question.comm);
  };
  if (!method.integration) {
    add(*question.circuit, question.steps);
  } else if (!method.is_continuous()) {
    for (const Integration& each : {*method.integration, coarser(*method.integration)})
      add(steps_.emplace_back(step_of(question, each)), each.steps);
  }
}

Answer MethodRuns::run(const Options& options) {
  if (method_.is_continuous()) return run_continuously(options);
  Answer answer = method_.integration ? run_formula(options) : answer_of(runs_[0].run(options));
  if (!repeats_and_gain_) repeats_and_gain_.emplace(runs_[0].repeats(), runs_[0].gain());
  std::tie(answer.repeats, answer.gain) = *repeats_and_gain_;
  return answer;
}

Answer MethodRuns::run_formula(const Options& options) {
  const TimeGrid grid(method_.integration.value(), question_.times);
  const Sequence sequence(options);
  const Answer fine = answer_of(runs_[0].run(options, grid.wanted()));
  // With branches twice as large, twice the threshold leaves much the same truncation error.
  Options of_coarser = sequence.options();
  of_coarser.threshold *= 2;
  const Answer coarse = answer_of(runs_[1].run(of_coarser, grid.wanted_of_coarser()));
  Answer answer = grid.read(fine, coarse, question_.num_numbers());
  answer.stats.memory_limited |= coarse.stats.memory_limited;
  // Its terms are fewer, and so are its stages.
  answer.stats.stages += coarse.stats.stages / 2;
  return answer;
}

Answer MethodRuns::run_continuously(Options options) const {
  options.device = Device::cpu;
  const Evolution evolution{.state = question_.recording.state,
                            .overlaps = question_.recording.overlaps,
                            .expands_result = false};
  Answer answer =
      answer_of(evolve(question_.op, *question_.hamiltonian, question_.times, evolution, options));
  const double error =
      evolution.tolerance * static_cast<double>(answer.stats.stages) * question_.sizes.sum;
  for (const double time : question_.times) {
    for (const double scale : question_.scales)
      answer.step_errors.push_back(time == 0 ? 0 : error * scale);
  }
  return answer;
}

}  // namespace paulium::engine
