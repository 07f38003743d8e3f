#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "kernels/kernels.hpp"
#include "methods/surrogate/surrogate_data.hpp"
#include "paulium/engine/option_table.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/size_switches.hpp"
#include "sums/agreement.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Up to a point for each of the kernels' lanes. `gradients` may be null, and else holds zeros.
void replay(const SurrogateData& data, const Kernels& kernels, Buffer<double>& memory,
            const double* points, std::size_t count, double* values, double* gradients) {
  const std::size_t lanes = kernels.lanes;
  const std::size_t parameters = data.parameters.size();
  const Replay room = data.room_for_replay(memory, lanes, gradients != nullptr);
  for (std::size_t k = 0; k < data.angles.size(); ++k) {
    for (std::size_t lane = 0; lane < count; ++lane) {
      std::tie(room.sines[k * lanes + lane], room.shrinks[k * lanes + lane]) =
          sine_and_shrink(data.angles[k].at(points + lane * parameters));
    }
  }
  kernels.replay(data.tape, room);
  for (std::size_t lane = 0; lane < count; ++lane) {
    values[lane] = room.result[lane] + 0.0;
    if (!std::isfinite(values[lane]))
      throw std::overflow_error("the value is past the range of a double");
    for (std::size_t k = 0; k < data.angles.size() && gradients != nullptr; ++k) {
      for (const auto& [parameter, factor] : data.angles[k].multiples)
        gradients[lane * parameters + parameter] += factor * room.slopes[k * lanes + lane];
    }
  }
}

double replay_one(const SurrogateData& data, std::span<const double> point, double* gradient) {
  data.check_points(point, 1);
  const StandardArithmetic arithmetic;
  const std::unique_lock lock(data.spare_lock, std::try_to_lock);
  Buffer<double> own;
  double value = 0;
  replay(data, kScalarKernels, lock ? data.spare : own, point.data(), 1, &value, gradient);
  return value;
}

}  // namespace

void engine::SurrogateData::check_points(std::span<const double> points, std::size_t count) const {
  if (points.size() == count * parameters.size()) return;
  throw std::invalid_argument("each point needs a value for each of the " +
                              std::to_string(parameters.size()) + " parameter(s)");
}

Replay engine::SurrogateData::room_for_replay(Buffer<double>& memory, std::size_t lanes,
                                              bool with_slopes) const {
  const std::size_t by_angle = angles.size() * lanes;
  std::size_t carried = 0;
  for (const TapeLayer& layer : tape.layers)
    carried =
        std::max(carried, std::reduce(layer.edges.begin(), layer.edges.end(), std::size_t{0}));
  if (with_slopes) carried += tape.edges.size() - tape.weights.size();
  double* const sines = memory.reserve(3 * by_angle + (1 + tape.nodes + carried) * lanes);
  double* const result = sines + 3 * by_angle;
  std::fill(sines, result, 0);
  return {.sines = sines,
          .shrinks = sines + by_angle,
          .values = result + lanes,
          .carried = result + (1 + tape.nodes) * lanes,
          .result = result,
          .slopes = with_slopes ? sines + 2 * by_angle : nullptr};
}

Word engine::SurrogateData::digest(Run& run) const {
  std::call_once(digested_, [&] {
    Digest all(run);
    for (const std::string& name : parameters) all.add(std::string_view(name));
    for (const LinearAngle& angle : angles) {
      all.add(angle.constant);
      for (const auto& [parameter, factor] : angle.multiples) all.add(Complex(parameter, factor));
    }
    for (const TapeLayer& layer : tape.layers) {
      all.add(layer.angle);
      all.add(std::span<const std::uint32_t>(layer.edges));
    }
    for (const TapeEdge& edge : tape.edges) all.add(std::bit_cast<Word>(edge));
    all.add(std::span<const double>(tape.weights));
    all.add(std::span<const double>(tape.outputs));
    digest_ = all.value();
  });
  return digest_;
}

double Surrogate::operator()(std::span<const double> point) const {
  return replay_one(*data_, point, nullptr);
}

double Surrogate::value_and_gradient(std::span<const double> point,
                                     std::span<double> gradient) const {
  data_->check_points(gradient, 1);
  std::fill(gradient.begin(), gradient.end(), 0);
  return replay_one(*data_, point, gradient.data());
}

Replayed Surrogate::batch(std::span<const double> points, std::size_t count, bool with_gradients,
                          const Options& options) const {
  const Comm& comm = options.comm;
  return comm.together([&] {
    check_options("Surrogate::batch", options);
    data_->check_points(points, count);
    Run run(options, comm);
    Agreement(run, "Surrogate.batch")
        .add_digest("surrogates", comm.size() > 1 ? data_->digest(run) : 0)
        .add("points", points, count, with_gradients)
        .check();
    run.end_if_only_checking();
    const std::size_t width = parameters().size();
    const std::size_t first = count * comm.rank() / comm.size();
    const std::size_t mine = count * (comm.rank() + 1) / comm.size() - first;
    const bool singly = mine <= run.threads() ||
                        (with_gradients && speed_switches.single_replay_edges.reached_by(size()));
    const Kernels& kernels = singly ? kScalarKernels : run.kernels();
    Replayed found{std::vector<double>(mine),
                   std::vector<double>(with_gradients ? mine * width : 0)};
    std::vector<Buffer<double>> memory(run.threads());
    run.parallel((mine + kernels.lanes - 1) / kernels.lanes,
                 [&](std::size_t worker, std::size_t k) {
                   const std::size_t at = k * kernels.lanes;
                   replay(*data_, kernels, memory[worker], points.data() + (first + at) * width,
                          std::min(kernels.lanes, mine - at), &found.values[at],
                          with_gradients ? found.gradients.data() + at * width : nullptr);
                 });
    if (comm.size() == 1) return found;
    return Replayed{transport::gathered(comm, found.values),
                    transport::gathered(comm, found.gradients)};
  });
}

bool Surrogate::covers(std::span<const double> point) const {
  constexpr double kRounding = 1e-12;
  data_->check_points(point, 1);
  const Region& all = region();
  return std::equal(
      point.begin(), point.end(), all.around.begin(), [&](double value, double centre) {
        return std::abs(value - centre) <= all.radius + kRounding * (all.radius + std::abs(centre));
      });
}

const Region& Surrogate::region() const { return data_->region; }
const std::vector<std::string>& Surrogate::parameters() const { return data_->parameters; }
std::size_t Surrogate::size() const { return data_->tape.edges.size(); }
const Outcome& Surrogate::outcome() const { return data_->outcome; }

}  // namespace paulium
