#include "methods/surrogate/tape_builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "paulium/algebra/interrupt.hpp"

namespace paulium::engine {
namespace {

/// Pruning leaves some nodes with no edge into them. This removes the edges from those, which carry
/// nothing, and the layers that are then empty.
void remove_idle_edges(Tape& tape) {
  std::vector<bool> fed(tape.nodes);
  fed[kUnitNode] = true;
  auto edge = tape.edges.begin();
  auto weight = tape.weights.begin();
  auto kept_edge = edge;
  auto kept_weight = weight;
  for (TapeLayer& layer : tape.layers) {
    const auto first = kept_edge;
    for (unsigned kind = 0; kind < layer.edges.size(); ++kind) {
      for (std::uint32_t left = std::exchange(layer.edges[kind], 0); left > 0; --left, ++edge) {
        const double factor = kind == kWeighted ? *weight++ : 0;
        if (!fed[edge->from]) continue;
        ++layer.edges[kind];
        *kept_edge++ = *edge;
        if (kind == kWeighted) *kept_weight++ = factor;
      }
    }
    std::for_each(first, kept_edge, [&](TapeEdge kept) { fed[kept.to] = true; });
  }
  tape.edges.erase(kept_edge, tape.edges.end());
  tape.weights.erase(kept_weight, tape.weights.end());
  std::erase_if(tape.layers,
                [](const TapeLayer& layer) { return layer.edges == TapeLayer().edges; });
}

}  // namespace

TapeBuilder::TapeBuilder(std::size_t logged_nodes, double constant) : numbers_(logged_nodes) {
  tape_.outputs.push_back(constant);
}

Node TapeBuilder::number_of(Node logged) {
  if (logged != kUnitNode && numbers_[logged] == 0)
    numbers_[logged] = static_cast<Node>(tape_.nodes++);
  return numbers_[logged];
}

void TapeBuilder::add_output(Node node, double weight) {
  number_of(node);
  tape_.outputs.push_back(weight);
}

void TapeBuilder::add_layer(std::span<const KeptEdge> edges, std::span<const Word> order,
                            std::uint32_t angle) {
  const unsigned node_bits = std::bit_width(tape_.nodes);
  Word all_keys = 0;
  sorted_.resize(order.size());
  spare_.resize(order.size());
  std::transform(order.begin(), order.end(), sorted_.begin(), [&](Word k) {
    const LoggedEdge& edge = edges[k].edge;
    const Word key = Word{edge.kind} << node_bits | numbers_[edge.to];
    all_keys |= key;
    return Keyed{key, k};
  });
  // By radix: with comparisons, this was a sixth of a recording.
  for (unsigned shift = 0; all_keys >> shift != 0; shift += 8) {
    std::array<std::uint32_t, 256> places{};
    for (const Keyed& entry : sorted_) ++places[entry.key >> shift & 255];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Keyed& entry : sorted_) spare_[places[entry.key >> shift & 255]++] = entry;
    sorted_.swap(spare_);
  }
  TapeLayer& layer = tape_.layers.emplace_back(TapeLayer{angle});
  const std::size_t first_weight = tape_.weights.size();
  tape_.edges.resize(tape_.edges.size() + order.size());
  auto place = tape_.edges.end();
  for (const auto [key, k] : sorted_) {
    const auto& [edge, weight] = edges[k];
    ++layer.edges[std::min<unsigned>(edge.kind, kWeighted)];
    *--place = {number_of(edge.from), static_cast<Node>(key & ((Word{1} << node_bits) - 1))};
    if (edge.kind >= kWeighted) tape_.weights.push_back(weight);
  }
  std::reverse(tape_.weights.begin() + first_weight, tape_.weights.end());
}

void TapeBuilder::add_stage(CountedVector<KeptEdge> edges, std::span<const std::uint32_t> angles) {
  std::vector<std::size_t> ends(2 * angles.size() + 1);
  for (const KeptEdge& kept : edges) ++ends[kept.edge.layer + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  CountedVector<Word> order(edges.size());
  for (std::size_t k = 0; k < edges.size(); ++k) order[ends[edges[k].edge.layer]++] = k;
  for (std::size_t layer = 2 * angles.size(); layer-- > 0;) {
    InterruptHook::poll();
    const std::size_t first = layer > 0 ? ends[layer - 1] : 0;
    if (first < ends[layer])
      add_layer(edges, std::span(order).subspan(first, ends[layer] - first), angles[layer / 2]);
  }
}

std::size_t TapeBuilder::bytes_to_add(std::size_t edges) const {
  // The tape may be copied to grow.
  return edges * sizeof(Word) + (tape_.edges.size() + 2 * edges) * sizeof(TapeEdge);
}

Tape TapeBuilder::finish() {
  std::reverse(tape_.layers.begin(), tape_.layers.end());
  std::reverse(tape_.edges.begin(), tape_.edges.end());
  std::reverse(tape_.weights.begin(), tape_.weights.end());
  remove_idle_edges(tape_);
  tape_.edges.shrink_to_fit();
  tape_.weights.shrink_to_fit();
  return std::move(tape_);
}

}  // namespace paulium::engine
