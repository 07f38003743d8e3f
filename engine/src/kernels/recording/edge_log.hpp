// What a recording writes down. Each term of the operator has a node, a number that it keeps for as
// long as it lives. A gate is a set of edges, which all at once add a multiple of one node's value
// to another's, or to its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "schedule/step_reach.hpp"
#include "storage/memory.hpp"
#include "storage/numbers.hpp"

namespace paulium::engine {

using Node = std::uint32_t;
/// Its value is always 1. The operator's own terms are multiples of it.
inline constexpr Node kUnitNode = 0;

/// What an edge multiplies by.
enum EdgeKind : std::uint8_t {
  /// cos - 1, from a node to itself.
  kShrinks,
  kAddsSine,
  kSubtractsSine,
  /// A number of its own. Edges that add to one node have different kinds from this one up.
  kWeighted,
};

struct LoggedEdge {
  Node from;
  Node to;
  /// Within the stage. Layer 2k rescales nodes, and layer 2k + 1 is step k.
  std::uint32_t layer : 24;
  std::uint32_t kind : 8;
  /// The most that it carries at any point, in the log's unit.
  float amount;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
/// One angle at the points of a recording.
struct alignas(64) AnglePoints {
  double sine[kRecordedPoints];
  double shrink[kRecordedPoints];
  /// The largest sizes of those.
  double most_sine;
  double most_shrink;
};
// NOLINTEND(modernize-avoid-c-arrays)

/// One thread's log of a stage.
class EdgeLog {
 public:
  /// An edge that does not make a term is left out unless this many would reach the term's floor.
  static constexpr double kEdgesPerFloor = 4;

  EdgeLog() = default;
  EdgeLog(const EdgeLog&) = delete;
  EdgeLog& operator=(const EdgeLog&) = delete;
  virtual ~EdgeLog();

  PAULIUM_INLINE Node new_node() {
    if (next_node_ == end_node_) take_nodes();
    return next_node_++;
  }

  /// Edges come in the order of their layers, and those from one node in the order of their ends.
  PAULIUM_INLINE void add(Node from, Node to, std::uint32_t layer, unsigned kind, double amount) {
    const LoggedEdge edge{from, to, layer, kind, static_cast<float>(amount * per_unit)};
    __builtin_memcpy(take_row(), &edge, sizeof edge);
  }
  /// The weight of the edge that is added next.
  PAULIUM_INLINE void add_weight(double weight) { *take_row() = as_word(weight); }

  /// By `Operation::Derivative::angle`.
  const AnglePoints* angles = nullptr;
  /// By step.
  const StepReach* reaches = nullptr;
  /// For each bit of a row: its part in the hash of what the string flips. And where those are not
  /// 0.
  const std::uint32_t* flip_hashes = nullptr;
  const Word* flip_mask = nullptr;
  /// What cannot add this much to the result is left out.
  double tolerance = 0;
  double per_unit = 1;

 protected:
  static constexpr std::size_t kRowWords = sizeof(LoggedEdge) / sizeof(Word);

  /// Each of these sets its two members.
  virtual void take_nodes() = 0;
  virtual void take_rows() = 0;

  Node next_node_ = 0;
  Node end_node_ = 0;
  Word* next_row_ = nullptr;
  Word* end_row_ = nullptr;

 private:
  PAULIUM_INLINE Word* take_row() {
    if (next_row_ == end_row_) take_rows();
    return (next_row_ += kRowWords) - kRowWords;
  }
};

}  // namespace paulium::engine
