// docs/formats.md gives the layout.
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "files/archive.hpp"
#include "methods/surrogate/surrogate_data.hpp"
#include "sums/agreement.hpp"

namespace paulium {
namespace {

using namespace engine;

constexpr Word kSurrogateVersion = 1;

void require(bool sound) {
  if (!sound) throw std::invalid_argument("the surrogate in it is not valid");
}

template <class Numbers>
void require_finite(const Numbers& numbers) {
  for (const double number : numbers) require(std::isfinite(number));
}

/// The checksum shows that the words are as written, but another program may have written them.
void check_indices(const SurrogateData& data) {
  const Tape& tape = data.tape;
  require(data.region.around.size() == data.parameters.size() && data.region.radius > 0);
  for (const LinearAngle& angle : data.angles) {
    for (const auto& [parameter, factor] : angle.multiples)
      require(parameter < data.parameters.size());
  }
  std::size_t edges = 0;
  std::size_t weights = 0;
  for (const TapeLayer& layer : tape.layers) {
    require(layer.angle < data.angles.size());
    edges = std::accumulate(layer.edges.begin(), layer.edges.end(), edges);
    weights += layer.edges[kWeighted];
  }
  require(edges == tape.edges.size() && weights == tape.weights.size());
  require(!tape.outputs.empty() && tape.outputs.size() <= tape.nodes &&
          tape.nodes <= tape.outputs.size() + 2 * edges);
  for (const auto& [from, to] : tape.edges) require(from < tape.nodes && to < tape.nodes);
  require_finite(data.region.around);
  require_finite(tape.weights);
  require_finite(tape.outputs);
}

}  // namespace

std::vector<Word> Surrogate::to_words() const {
  const auto& [error_bound, discarded_norm, stats] = data_->outcome;
  const Tape& tape = data_->tape;
  WordStream stream;
  stream.put(kSurrogateVersion, data_->parameters, data_->region.around, data_->region.radius);
  stream.put(error_bound, discarded_norm, stats.peak_terms, stats.stages, stats.seconds,
             stats.suggested_threshold, stats.over_budget);
  stream.put(data_->angles.size());
  for (const LinearAngle& angle : data_->angles) {
    stream.put(angle.constant, angle.multiples.size());
    for (const auto& [parameter, factor] : angle.multiples) stream.put(parameter, factor);
  }
  stream.put(tape.nodes, tape.outputs, tape.weights, tape.layers.size());
  for (const auto& [angle, edges] : tape.layers)
    stream.put(angle, edges[0], edges[1], edges[2], edges[3]);
  stream.put(tape.edges.size());
  for (const TapeEdge edge : tape.edges) stream.put(std::bit_cast<Word>(edge));
  return stream.words();
}

Surrogate Surrogate::from_words(std::vector<Word> words) {
  WordStream stream(std::move(words));
  Word version = 0;
  stream.get(version);
  if (version != kSurrogateVersion) {
    throw std::invalid_argument("the surrogate in it has format version " +
                                std::to_string(version) + ", so it needs a newer Paulium");
  }
  const auto data = std::make_shared<SurrogateData>();
  auto& [error_bound, discarded_norm, stats] = data->outcome;
  Tape& tape = data->tape;
  stream.get(data->parameters, data->region.around, data->region.radius);
  stream.get(error_bound, discarded_norm, stats.peak_terms, stats.stages, stats.seconds,
             stats.suggested_threshold, stats.over_budget);
  data->angles.resize(stream.get_count());
  for (LinearAngle& angle : data->angles) {
    stream.get(angle.constant);
    angle.multiples.resize(stream.get_count());
    for (auto& [parameter, factor] : angle.multiples) stream.get(parameter, factor);
  }
  stream.get(tape.nodes, tape.outputs, tape.weights);
  tape.layers.resize(stream.get_count());
  for (auto& [angle, edges] : tape.layers)
    stream.get(angle, edges[0], edges[1], edges[2], edges[3]);
  tape.edges.resize(stream.get_count());
  for (TapeEdge& edge : tape.edges) {
    Word both = 0;
    stream.get(both);
    edge = std::bit_cast<TapeEdge>(both);
  }
  check_indices(*data);
  return Surrogate(data);
}

void Surrogate::save(const std::filesystem::path& path, const Comm& comm) const {
  comm.together([&] {
    Run run(comm);
    Agreement(run, "Surrogate.save")
        .add_digest("surrogates", data_->digest(run))
        .add("paths", std::string_view(path.native()))
        .check();
    write_archive(run, path, ArchiveKind::surrogate, {}, WordStream(to_words()));
  });
}

bool holds_surrogate(const std::filesystem::path& path) {
  return claimed_kind(path) == ArchiveKind::surrogate;
}

Surrogate load_surrogate(const std::filesystem::path& path, const Comm& comm) {
  return comm.together([&] {
    Run run(comm);
    Agreement(run, "load").add("paths", std::string_view(path.native())).check();
    const Archive archive = read_archive(run, path, ArchiveKind::surrogate);
    try {
      return Surrogate::from_words(archive.stream.words());
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("cannot load " + path.string() + ": " + error.what());
    }
  });
}

}  // namespace paulium
