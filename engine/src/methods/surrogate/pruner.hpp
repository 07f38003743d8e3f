#pragma once

#include <array>
#include <deque>
#include <span>

#include "methods/surrogate/recorder.hpp"
#include "rules/dropped.hpp"
#include "storage/counted_vector.hpp"

namespace paulium::engine {

struct KeptEdge {
  LoggedEdge edge;
  double weight;
};

/// Sweeps a log from its end, with the derivative of the result by each node at all the points.
/// What an edge adds to the result is that times its amount.
class Pruner {
 public:
  /// With a tolerance of 0, only the edges that reach no output are left out.
  Pruner(Run& run, const RecordedProgram& program, const MemoryLimit& limit, std::size_t nodes);

  /// The result has this multiple of a node's last value.
  void add_output(Node node, double weight);
  /// Collective. Frees the log of the last stage not yet pruned. Returns the edges of all ranks
  /// that stay, in no order.
  CountedVector<KeptEdge> prune(LoggedStage& stage);
  /// The derivative at the first point, by the node's value before the stages that are pruned.
  double at_centre(Node node) const {
    return derivatives_[node] == nullptr ? 0 : derivatives_[node]->at[0];
  }
  /// What this rank has left out.
  Dropped dropped();

 private:
  using Points = std::array<double, kRecordedPoints>;

  struct Derivative {
    Points at{};
    double size = 0;
    /// What the edges from the node to itself that were left out would have added.
    double neglected = 0;
  };
  struct Push {
    Node to;
    Points amounts;
  };
  struct Worker {
    std::deque<Derivative, CountedAllocator<Derivative>> derivatives;
    std::vector<Push> pushes;
    CountedVector<KeptEdge> kept;
    /// The nodes whose derivatives other ranks must be told, some of them several times.
    CountedVector<Node> changed;
    double dropped = 0;
    double dropped_squares = 0;
  };

  Derivative& derivative_of(Node node, Worker& worker);
  bool matters(const LoggedEdge& edge, Derivative& end, Worker& worker) const;
  void push(Worker& worker);
  void prune_part(Blocks& part, std::span<const std::uint32_t> angles, Worker& worker);
  void share_changes();

  Run& run_;
  const MemoryLimit& limit_;
  std::span<const AnglePoints> angles_;
  /// Of the tolerance, and of all that edges add.
  double unit_;
  double tolerance_;
  /// Null for a node that nothing later depends on.
  CountedVector<Derivative*> derivatives_;
  PerWorker<Worker> workers_;
};

}  // namespace paulium::engine
