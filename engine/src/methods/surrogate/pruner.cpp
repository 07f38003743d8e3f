#include "methods/surrogate/pruner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"

namespace paulium::engine {

Pruner::Pruner(Run& run, const RecordedProgram& program, const MemoryLimit& limit,
               std::size_t nodes)
    : run_(run),
      limit_(limit),
      angles_(program.angles),
      unit_(program.unit),
      tolerance_(program.tolerance / 2 / program.unit),
      derivatives_(nodes),
      workers_(run) {}

Pruner::Derivative& Pruner::derivative_of(Node node, Worker& worker) {
  Derivative*& derivative = derivatives_[node];
  if (derivative == nullptr) derivative = &worker.derivatives.emplace_back();
  return *derivative;
}

void Pruner::add_output(Node node, double weight) {
  Derivative& derivative = derivative_of(node, workers_[0]);
  derivative.at.fill(weight);
  derivative.size = std::abs(weight);
}

inline bool Pruner::matters(const LoggedEdge& edge, Derivative& end, Worker& worker) const {
  const double added = edge.amount * end.size;
  // A node's own edges all shrink it, so what they add does not average out.
  const double earlier = end.neglected * static_cast<double>(edge.from == edge.to);
  end.neglected += added * static_cast<double>(edge.from == edge.to);
  if (earlier + added >= tolerance_) return true;
  worker.dropped += added;
  worker.dropped_squares += added * added;
  return false;
}

/// The edges of a layer act at once, so they change derivatives only when all have been read.
void Pruner::push(Worker& worker) {
  for (const auto& [node, amounts] : worker.pushes) {
    Derivative& derivative = derivative_of(node, worker);
    double size = 0;
    for (std::size_t p = 0; p < kRecordedPoints; ++p)
      size = std::max(size, std::abs(derivative.at[p] += amounts[p]));
    derivative.size = size;
    if (run_.comm().size() > 1) worker.changed.push_back(node);
  }
  worker.pushes.clear();
}

void Pruner::prune_part(Blocks& part, std::span<const std::uint32_t> angles, Worker& worker) {
  std::size_t rows = part.back().rows();
  // Null at the start of the part. It may free the row that it gave before.
  const auto previous_row = [&]() -> const Word* {
    if (rows == 0) {
      part.pop_back();
      if (part.empty()) return nullptr;
      run_.poll();
      limit_.check();
      rows = part.back().rows();
      for (std::size_t k = 0; k < kBlockWords && part.size() > 1; k += 8)
        __builtin_prefetch(part.end()[-2].data() + k);
    }
    return part.back().data() + --rows * sizeof(LoggedEdge) / sizeof(Word);
  };
  std::uint32_t layer = 0;
  while (const Word* row = previous_row()) {
    LoggedEdge edge{};
    std::memcpy(&edge, row, sizeof edge);
    const double weight = edge.kind >= kWeighted ? as_double(*previous_row()) : 0;
    if (std::exchange(layer, +edge.layer) != edge.layer) push(worker);
    Derivative* const end = derivatives_[edge.to];
    if (end == nullptr) continue;
    if (run_.comm().size() > 1 && edge.from == edge.to) worker.changed.push_back(edge.to);
    if (!matters(edge, *end, worker)) continue;
    worker.kept.push_back({edge, weight});
    if (edge.from == kUnitNode) continue;
    Points& amounts = worker.pushes.emplace_back(Push{edge.from, end->at}).amounts;
    if (edge.kind >= kWeighted) {
      for (double& amount : amounts) amount *= weight;
      continue;
    }
    const AnglePoints& angle = angles_[angles[layer / 2]];
    const double* const factors = edge.kind == kShrinks ? angle.shrink : angle.sine;
    const double sign = edge.kind == kSubtractsSine ? -1 : 1;
    for (std::size_t p = 0; p < kRecordedPoints; ++p) amounts[p] *= sign * factors[p];
  }
  push(worker);
}

void Pruner::share_changes() {
  struct Change {
    Word node;
    Derivative derivative;
  };
  CountedVector<Node> nodes;
  workers_.for_each([&](Worker& worker) {
    nodes.insert(nodes.end(), worker.changed.begin(), worker.changed.end());
    worker.changed = {};
  });
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  CountedVector<Change> changes;
  for (const Node node : nodes) changes.push_back({node, *derivatives_[node]});
  for (const auto& [node, derivative] : transport::gathered(run_.comm(), changes))
    derivative_of(static_cast<Node>(node), workers_[0]) = derivative;
}

CountedVector<KeptEdge> Pruner::prune(LoggedStage& stage) {
  run_.parallel(stage.parts.size(), [&](std::size_t worker, std::size_t k) {
    prune_part(stage.parts[k], stage.angles, workers_[worker]);
  });
  CountedVector<KeptEdge> kept;
  workers_.for_each([&](Worker& worker) {
    if (worker.kept.size() > kept.size()) kept.swap(worker.kept);
    kept.insert(kept.end(), worker.kept.begin(), worker.kept.end());
    worker.kept = CountedVector<KeptEdge>();
  });
  if (run_.comm().size() == 1) return kept;
  share_changes();
  const std::vector<KeptEdge> all = transport::gathered(run_.comm(), kept);
  return {all.begin(), all.end()};
}

Dropped Pruner::dropped() {
  Dropped all;
  workers_.for_each([&](const Worker& worker) {
    all.add(Dropped(unit_ * worker.dropped, unit_ * std::sqrt(worker.dropped_squares)));
  });
  return all;
}

}  // namespace paulium::engine
