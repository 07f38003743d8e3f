#include "methods/surrogate/recorded_run.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "methods/calls.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// An edge is recorded if it could add this share of the threshold to the value.
constexpr double kRecordedShare = 0.25;

/// A recording drops nothing for it.
Options without_max_memory(Options options) {
  options.max_memory.reset();
  return options;
}

}  // namespace

void check_recordable(const PauliSum& op, const Circuit& circuit, const State& state,
                      const Options& options, const char* call) {
  check_options(call, options);
  check_state_fits(state, {fitted_width(op, circuit).qubits, true});
}

RecordedRun::RecordedRun(const Circuit& circuit, const State& state, const Options& options,
                         const Comm& comm)
    : circuit_(circuit),
      state_(state),
      limit_(options.max_memory),
      run_(options, comm),
      truncation_(without_max_memory(options)) {}

std::vector<LinearAngle> RecordedRun::compile(std::span<const std::string> parameters,
                                              std::span<const double> points) {
  CompileSettings settings = compile_settings(run_.options());
  settings.for_surrogate = true;
  if (settings.most_bytes) *settings.most_bytes /= 3;
  Operations operations = engine::compile(circuit_, settings);
  std::vector<LinearAngle> angles = list_angles(operations, circuit_, parameters);
  recorded_.angles = angles_at(points, angles, operations);
  recorded_.program = std::make_shared<const Program>(std::move(operations));
  recorded_.tolerance = kRecordedShare * run_.options().threshold;
  if (const auto* product = std::get_if<ProductState>(&state_.kind());
      product != nullptr && recorded_.tolerance > 0)
    recorded_.reach = Reach(*recorded_.program, *product);
  return angles;
}

std::vector<RecordedRun::Output> RecordedRun::propagate(
    double largest, std::size_t input_nodes, const std::function<void(StageLoop&)>& start) {
  largest_ = largest;
  truncation_.expect_sizes_up_to(largest);
  recorded_.unit = std::isnormal(largest) ? largest : 1;
  StageLoop loop(run_, truncation_, traits_of(circuit_), /*guards_memory=*/false);
  Recorder recorder(loop.terms().router(), recorded_, limit_, input_nodes);
  loop.terms().run_stages_by(recorder);
  start(loop);
  loop.enter(recorded_.program,
             CompiledCircuit(circuit_, without_max_memory(run_.options()), &state_)
                 .frozen_qubits_in(*recorded_.program),
             &recorded_.reach);
  while (!loop.finished()) {
    run_.report(loop.gates_done(), circuit_.size(), loop.terms().size());
    loop.run_stage();
  }
  log_ = recorder.take();
  return outputs_of(loop.terms().take());
}

std::vector<RecordedRun::Output> RecordedRun::outputs_of(RawSum last) {
  const RowShape from = last.terms.shape;
  const RowShape to{from.words, Numbers::complex};
  const auto value_of = string_values(run_, last.layout, last.terms, state_);
  const Terms seen =
      map_rows(run_, last.terms.blocks, from, to, [&](const Word* row, Word* output) {
        const double value = value_of(row);
        if (value == 0) return false;
        std::array<double, kRecordedPoints> values{};
        std::memcpy(values.data(), row + from.words + 2, sizeof values);
        const double lead = row[from.words + 1] == kUnitNode ? 1 : leading_value(values.data());
        std::copy_n(row, from.words, output);
        output[from.words] = as_word(value * (as_double(row[from.words]) / lead));
        output[from.words + 1] = row[from.words + 1];
        return true;
      });
  std::vector<Word> words;
  for_each_row(seen, [&](const Word* row) { words.insert(words.end(), row, row + to.stride()); });
  words = transport::gathered(run_.comm(), words);
  std::vector<const Word*> rows;
  for (std::size_t at = 0; at < words.size(); at += to.stride()) rows.push_back(&words[at]);
  std::sort(rows.begin(), rows.end(), [&](const Word* a, const Word* b) {
    return std::lexicographical_compare(a, a + to.words, b, b + to.words);
  });
  std::vector<Output> outputs;
  outputs.reserve(rows.size());
  for (const Word* row : rows)
    outputs.push_back({static_cast<Node>(row[to.words + 1]), as_double(row[to.words])});
  return outputs;
}

const Pruner& RecordedRun::prune(std::span<const Output> outputs, const TakeStage& take) {
  Pruner& pruner = pruner_.emplace(run_, recorded_, limit_, log_.nodes);
  for (const auto& [node, weight] : outputs) {
    if (node != kUnitNode) pruner.add_output(node, weight);
  }
  for (; !log_.stages.empty(); log_.stages.pop_back()) {
    take(pruner.prune(log_.stages.back()), log_.stages.back());
    run_.report_again();
  }
  truncation_.dropped.add(pruner.dropped());
  return pruner;
}

Outcome RecordedRun::finish(const Circuit& bound) {
  const double error_bound = dropped_on_all_ranks(run_, truncation_).sum();
  run_.stats.suggested_threshold =
      SmallAngles(bound).suggest_threshold(largest_, run_.options(), error_bound);
  check_budget(run_, error_bound);
  run_.report(circuit_.size(), circuit_.size(), run_.stats.peak_terms);
  return outcome_of(run_, truncation_);
}

}  // namespace paulium::engine
