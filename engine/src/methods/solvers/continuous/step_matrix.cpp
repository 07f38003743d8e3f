#include "methods/solvers/continuous/step_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace paulium::engine {
namespace {

constexpr std::size_t kRowsPerPart = 1024;
/// Their neighbours stay in the first cache.
constexpr std::size_t kRowsAtOnce = 32;

}  // namespace

struct alignas(64) StepMatrix::Scratch {
  Neighbours neighbours;
  Buffer<std::uint32_t> numbers;
  Buffer<std::uint32_t> found;
  Buffer<Entry> entries;
  Buffer<std::uint32_t> turns;
  std::size_t links_tried = 0;
};

StepMatrix::StepMatrix(Run& run, const Links& links, const Subspace& space, double length)
    : run_(run),
      parts_((space.own_end() - 2 + kRowsPerPart) / kRowsPerPart),
      leaks_(space.own_end()) {
  for (const Links::Link& link : links.all()) {
    for (const double weight : link.weights) weights_.push_back(weight * length);
    const double angle = link.rate * std::abs(length);
    const double damping = link.rotates ? angle * angle : 0;
    leak_of_link_.push_back({angle + damping, angle * angle, damping});
  }
  if (links.orbits() != nullptr && links.orbits()->has_momentum())
    phases_ = links.orbits()->phases();
  weights_.push_back(0);
  leak_of_link_.emplace_back();
  std::vector<Scratch> scratch(run.threads());
  run.parallel(parts_.size(), [&](std::size_t worker, std::size_t k) {
    const std::size_t first = 1 + k * kRowsPerPart;
    parts_[k] = make_part(links, space.strings(), first,
                          std::min(space.own_end(), first + kRowsPerPart), scratch[worker]);
  });
  for (const Scratch& each : scratch) links_tried_ += each.links_tried;
}

StepMatrix::Part StepMatrix::make_part(const Links& links, const StringSet& strings,
                                       std::size_t first, std::size_t end, Scratch& scratch) {
  const std::size_t no_link = links.all().size();
  std::array<std::uint32_t, kRowsPerPart> counts{};
  std::size_t filled = 0;
  for (std::size_t from = first; from < end; from += kRowsAtOnce) {
    links.list(strings.between(from, std::min(end, from + kRowsAtOnce)), scratch.neighbours);
    const std::span neighbours(scratch.neighbours.entries.data(), scratch.neighbours.count);
    scratch.links_tried += neighbours.size();
    std::uint32_t* const numbers = scratch.numbers.reserve(neighbours.size());
    strings.find(scratch.neighbours.strings.data(), neighbours.size(), numbers);
    // Those that were found are listed from the start, and the others from the end.
    std::uint32_t* const order = scratch.found.reserve(neighbours.size() + 1);
    std::size_t hits = 0;
    for (std::uint32_t k = 0; k < neighbours.size(); ++k) {
      order[hits] = order[neighbours.size() - (k - hits)] = k;
      hits += static_cast<std::size_t>(numbers[k] != 0);
    }
    for (std::size_t j = neighbours.size(); j > hits; --j) {
      const Neighbours::Entry missed = neighbours[order[j]];
      const Leak& part = leak_of_link_[missed.gives != 0 ? missed.link : no_link];
      Leak& leak = leaks_[from + missed.row];
      leak = {leak.sum + part.sum, leak.squares + part.squares, leak.damping + part.damping};
    }
    Entry* const entries = scratch.entries.reserve(filled + hits, filled);
    for (std::size_t j = 0; mixes_parts() && j < hits; ++j) {
      scratch.turns.reserve(filled + hits, filled)[filled + j] =
          scratch.neighbours.images.data()[order[j]].turn;
    }
    for (const std::uint32_t k : std::span(order, hits)) {
      const Neighbours::Entry hit = neighbours[k];
      const bool takes = (hit.gives != 0) != links.all()[hit.link].one_way;
      const std::size_t weight =
          4 * std::size_t{hit.link} + (4 - links.phase(strings[from + hit.row], hit.link)) % 4;
      entries[filled++] = {numbers[k], static_cast<std::uint32_t>(takes ? weight : 4 * no_link)};
      ++counts[from + hit.row - first];
    }
  }

  // A counting sort. Entry n of each list is where the rows of n entries go.
  std::vector<std::size_t> row_places(std::ranges::max(counts) + 2);
  std::vector<std::size_t> entry_places(row_places.size());
  for (const std::uint32_t count : std::span(counts).first(end - first)) {
    ++row_places[count + 1];
    entry_places[count + 1] += count;
  }
  std::partial_sum(row_places.begin(), row_places.end(), row_places.begin());
  std::partial_sum(entry_places.begin(), entry_places.end(), entry_places.begin());
  Part part{CountedVector<Row>(end - first), CountedVector<Entry>(filled),
            CountedVector<std::uint32_t>(mixes_parts() ? filled : 0)};
  const Entry* entries = scratch.entries.data();
  for (std::size_t number = first; number < end; ++number) {
    const std::uint32_t count = counts[number - first];
    part.rows[row_places[count]++] = {static_cast<std::uint32_t>(number), count,
                                      -leaks_[number].damping};
    std::copy_n(entries, count, part.entries.data() + entry_places[count]);
    if (mixes_parts()) {
      std::copy_n(scratch.turns.data() + (entries - scratch.entries.data()), count,
                  part.turns.data() + entry_places[count]);
    }
    entry_places[count] += count;
    entries += count;
  }
  return part;
}

}  // namespace paulium::engine
