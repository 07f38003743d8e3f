#include <stdexcept>

#include "methods/calls.hpp"
#include "methods/surrogate/recorded_run.hpp"
#include "methods/surrogate/surrogate_data.hpp"
#include "methods/surrogate/tape_builder.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/hermitian.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

Region checked_region(Region region, std::size_t parameters) {
  if (region.around.empty()) region.around.resize(parameters);
  if (region.around.size() != parameters) {
    throw std::invalid_argument("around has " + std::to_string(region.around.size()) +
                                " values, but the circuit has " + std::to_string(parameters) +
                                " parameter(s)");
  }
  for (const double value : region.around) check_finite(value, [] { return "a value in around"; });
  if (!(region.radius > 0)) throw BadArgument("radius", " must be above 0, and not NaN");
  return region;
}

Tape tape_of(RecordedRun& recording, std::span<const RecordedRun::Output> outputs) {
  ExactSum constant;
  for (const auto& [node, weight] : outputs) {
    if (node == kUnitNode) constant.add(weight);
  }
  TapeBuilder builder(recording.nodes(), constant.value());
  for (const auto& [node, weight] : outputs) {
    if (node != kUnitNode) builder.add_output(node, weight);
  }
  recording.prune(outputs, [&](CountedVector<KeptEdge> kept, const LoggedStage& stage) {
    recording.limit().check(builder.bytes_to_add(kept.size()));
    builder.add_stage(std::move(kept), stage.angles);
  });
  return builder.finish();
}

}  // namespace

Surrogate surrogate(const PauliSum& op, const Circuit& circuit, const State& state,
                    const Region& region, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_recordable(op, circuit, state, options, "surrogate");
    require_room_for_copy(circuit, options);
    const PauliSum real = as_hermitian(op, "op");
    const auto data = std::make_shared<SurrogateData>();
    data->parameters = circuit.ordered_parameters();
    const std::size_t count = data->parameters.size();
    data->region = checked_region(region, count);

    RecordedRun recording(circuit, state, options, comm);
    Agreement(recording.run(), "surrogate")
        .add("operators", real)
        .add("circuits", circuit)
        .add("states", state)
        .add("regions", data->region.around, region.radius)
        .add_options()
        .check();
    const std::vector<double> points = recorded_points(data->region);
    data->angles = recording.compile(data->parameters, points);
    recording.run().end_if_only_checking();
    const auto outputs =
        recording.propagate(sizes_of(recording.run(), real).largest, 0,
                            [&](StageLoop& loop) { loop.start(real, Numbers::recorded); });
    data->tape = tape_of(recording, outputs);
    Values typical;
    for (std::size_t k = 0; k < count; ++k) typical[data->parameters[k]] = points[count + k];
    data->outcome = recording.finish(circuit.bind(typical));
    return Surrogate(data);
  });
}

}  // namespace paulium
