// A recording is a propagation whose rows have their values at several points of the region. Its
// log is then swept from the end, which prunes it and makes the tape.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "methods/calls.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "methods/propagation/propagator.hpp"
#include "methods/surrogate/surrogate_data.hpp"
#include "methods/surrogate/tape_builder.hpp"
#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// An edge is recorded if it could add this share of the threshold to the value.
constexpr double kRecordedShare = 0.25;

Region checked_region(Region region, std::size_t parameters) {
  if (region.around.empty()) region.around.resize(parameters);
  if (region.around.size() != parameters) {
    throw std::invalid_argument("around has " + std::to_string(region.around.size()) +
                                " values, but the circuit has " + std::to_string(parameters) +
                                " parameter(s)");
  }
  for (const double value : region.around) check_finite(value, [] { return "a value in around"; });
  if (!(region.radius > 0)) throw std::invalid_argument("radius must be above 0, and not NaN");
  return region;
}

/// A recording drops nothing for it.
Options without_max_memory(Options options) {
  options.max_memory.reset();
  return options;
}

class SurrogateJob {
 public:
  SurrogateJob(const PauliSum& op, const Circuit& circuit, const State& state,
               const Options& options, const Comm& comm)
      : op_(op),
        circuit_(circuit),
        state_(state),
        limit_(options.max_memory),
        run_(options, comm),
        truncation_(without_max_memory(options)) {}

  Surrogate complete(const Region& region) {
    data_->parameters = circuit_.ordered_parameters();
    data_->region = checked_region(region, data_->parameters.size());
    Agreement(run_, "surrogate")
        .add("operators", op_)
        .add("circuits", circuit_)
        .add("states", state_)
        .add("regions", data_->region.around, region.radius)
        .add_options()
        .check();
    largest_ = sizes_of(run_, op_).largest;
    truncation_.expect_sizes_up_to(largest_);
    const std::vector<double> points = recorded_points(data_->region);
    RawSum last = propagate(points);
    make_tape(std::move(last));
    check_result(points);
    run_.report(circuit_.size(), circuit_.size(), run_.stats.peak_terms);
    data_->outcome = outcome_of(run_, truncation_);
    return Surrogate(data_);
  }

 private:
  RawSum propagate(std::span<const double> points) {
    CompileSettings settings = compile_settings(run_.options());
    settings.for_surrogate = true;
    Operations operations = compile(circuit_, settings);
    data_->angles = list_angles(operations, circuit_, data_->parameters);
    recorded_.angles = angles_at(points, data_->angles, operations);
    const auto program = recorded_.program = std::make_shared<const Program>(std::move(operations));
    recorded_.tolerance = kRecordedShare * run_.options().threshold;
    recorded_.unit = std::isnormal(largest_) ? largest_ : 1;
    if (const auto* product = std::get_if<ProductState>(&state_.kind());
        product != nullptr && recorded_.tolerance > 0)
      recorded_.reach = Reach(*program, *product);

    Propagator propagator(run_, truncation_, circuit_.num_qubits(), /*guards_memory=*/false);
    Recorder recorder(propagator.router(), recorded_, limit_);
    propagator.run_stages_by(recorder);
    propagator.start(op_, Numbers::recorded);
    propagator.enter(program, CompiledCircuit(circuit_, without_max_memory(run_.options()), &state_)
                                  .frozen_qubits_in(*program));
    while (!propagator.finished()) {
      run_.report(propagator.gates_done(), circuit_.size(), propagator.size());
      propagator.run_stage();
    }
    log_ = recorder.take();
    return propagator.take();
  }

  /// Rows of a string, its multiple in the result and its node, from all ranks, for the terms that
  /// have a value in the state.
  std::vector<Word> outputs_of(RawSum last) {
    const RowShape from = last.terms.shape;
    const RowShape to{from.words, Numbers::complex};
    const auto value_of = string_values(last.layout, state_);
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
    std::vector<Word> rows;
    for_each_row(seen, [&](const Word* row) { rows.insert(rows.end(), row, row + to.stride()); });
    return transport::gathered(run_.comm(), rows);
  }

  void make_tape(RawSum last) {
    const std::size_t words = last.terms.shape.words;
    const std::vector<Word> rows = outputs_of(std::move(last));
    ExactSum constant;
    std::vector<const Word*> outputs;
    for (const Word* row = rows.data(); row != rows.data() + rows.size(); row += words + 2) {
      if (row[words + 1] == kUnitNode) {
        constant.add(as_double(row[words]));
      } else {
        outputs.push_back(row);
      }
    }
    std::sort(outputs.begin(), outputs.end(), [&](const Word* a, const Word* b) {
      return std::lexicographical_compare(a, a + words, b, b + words);
    });
    Pruner pruner(run_, recorded_, limit_, log_.nodes);
    TapeBuilder builder(log_.nodes, constant.value());
    for (const Word* row : outputs) {
      pruner.add_output(static_cast<Node>(row[words + 1]), as_double(row[words]));
      builder.add_output(static_cast<Node>(row[words + 1]), as_double(row[words]));
    }
    for (; !log_.stages.empty(); log_.stages.pop_back()) {
      CountedVector<KeptEdge> kept = pruner.prune(log_.stages.back());
      limit_.check(builder.bytes_to_add(kept.size()));
      builder.add_stage(std::move(kept), log_.stages.back().angles);
    }
    data_->tape = builder.finish();
    truncation_.dropped.add(pruner.dropped());
  }

  void check_result(std::span<const double> points) {
    const std::size_t count = data_->parameters.size();
    Values values;
    for (std::size_t k = 0; k < count; ++k) values[data_->parameters[k]] = points[count + k];
    const Circuit bound = circuit_.bind(values);
    const double error_bound = dropped_on_all_ranks(run_, truncation_).sum();
    run_.stats.suggested_threshold =
        SmallAngles(bound).suggest_threshold(largest_, run_.options(), error_bound);
    check_budget(run_, error_bound);
  }

  const PauliSum& op_;
  const Circuit& circuit_;
  const State& state_;
  MemoryLimit limit_;
  Run run_;
  Truncation truncation_;
  double largest_ = 0;
  RecordedProgram recorded_;
  Log log_;
  std::shared_ptr<SurrogateData> data_ = std::make_shared<SurrogateData>();
};

}  // namespace

Surrogate surrogate(const PauliSum& op, const Circuit& circuit, const State& state,
                    const Region& region, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    require_heisenberg(options, "surrogate");
    refuse_sampling(options, "surrogate");
    if (!options.checkpoint.empty()) {
      throw std::invalid_argument(
          "checkpoint: a recording cannot be resumed. Save the surrogate once it is made");
    }
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    const PauliSum real = as_hermitian(op, "surrogate: op");
    return SurrogateJob(real, circuit, state, options, comm).complete(region);
  });
}

}  // namespace paulium
