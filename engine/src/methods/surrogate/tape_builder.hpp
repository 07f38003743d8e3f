#pragma once

#include <span>

#include "kernels/recording/tape.hpp"
#include "methods/surrogate/pruner.hpp"

namespace paulium::engine {

/// Makes a tape from its end. Nodes are numbered as they are met, and the edges of a layer are met
/// in the order of their ends, so that the order of the outputs decides all.
class TapeBuilder {
 public:
  /// `constant` is the multiple of the unit node in the result.
  TapeBuilder(std::size_t logged_nodes, double constant);

  /// All of these come first.
  void add_output(Node node, double weight);
  /// The edges of the stage before those added so far. `angles` goes by step.
  void add_stage(CountedVector<KeptEdge> edges, std::span<const std::uint32_t> angles);
  /// The most that a stage of this many edges takes.
  std::size_t bytes_to_add(std::size_t edges) const;
  Tape finish();

 private:
  struct Keyed {
    Word key;
    Word edge;
  };

  Node number_of(Node logged);
  void add_layer(std::span<const KeptEdge> edges, std::span<const Word> order, std::uint32_t angle);

  /// By logged node. 0 until it is met.
  CountedVector<Node> numbers_;
  /// Its layers, edges and weights are in reverse order.
  Tape tape_;
  /// Room to sort a layer.
  CountedVector<Keyed> sorted_;
  CountedVector<Keyed> spare_;
};

}  // namespace paulium::engine
