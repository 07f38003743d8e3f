#pragma once

#include "kernels/recording/edge_log.hpp"
#include "kernels/sink.hpp"
#include "kernels/strings/string_table.hpp"

namespace paulium::engine {

/// A term's coefficient is `factor` times the value of its node. Whatever only scales it changes
/// the factor, which is logged when the term next mixes with another, and only if it is not a sign.
struct NodeTerm {
  double factor;
  Node node;
};

/// An edge between two terms of the table. What its `kind` means is up to the step.
struct Move {
  Index from;
  Index to;
  unsigned kind;
};

/// What the parts of the recording kernel know of the step under way.
struct RecordedStep {
  /// In the log.
  std::uint32_t layer;
  Word gates;
  StepReach reach;
  /// What it counts is weighted by the reach.
  Cut<Numbers::real> cut;
};

/// The terms that a recording works on, each with its node's value at all the points. Those of size
/// 0 have been dropped.
template <class Simd, unsigned K>
class RecordedTerms {
  using Batch = typename Simd::Batch;
  static constexpr unsigned P = kRecordedPoints;

 public:
  RecordedTerms(Strings<K> of_width, RecordSpace& space, Sink& sink, EdgeLog& edges)
      : strings(of_width), table(strings, space.table, 4), log(edges), space_(space), sink_(sink) {}

  void reset(std::size_t count) {
    table.reset(count + count / 2);
    reserve(count);
    sizes[0] = 0;
    nodes_[0] = {1, kUnitNode};
    dropped_ = 0;
  }

  /// Makes room for `count` more terms.
  void reserve(std::size_t count) {
    const std::size_t end = table.end();
    table.reserve(count + kMostLanes);
    sizes = space_.sizes.reserve(end + count + kMostLanes, end);
    flips = space_.flips.reserve(end + count, end);
    nodes_ = space_.nodes.reserve(end + count, end);
    values_ = space_.values.reserve((end + count) * P, end * P);
  }

  PAULIUM_INLINE void load(const Word* row) {
    const Index number = table.end();
    table.add(row);
    const Word* const numbers = row + strings.words();
    const auto node = static_cast<Node>(numbers[1]);
    double* const value = values(number);
    for (unsigned p = 0; p < P; ++p) value[p] = node == kUnitNode ? 1 : as_double(numbers[2 + p]);
    nodes_[number] = {as_double(numbers[0]) / leading_value(value), node};
    flips[number] = flips_of(row);
    sizes[number] = __builtin_fabs(as_double(numbers[0]));
  }

  void write(RowCursor& cursor) const {
    for (Index number = 1; number < table.end(); ++number) {
      if (sizes[number] == 0) continue;
      Word* const numbers = cursor.next() + strings.words();
      strings.copy(table[number], cursor.next());
      numbers[0] = as_word(nodes_[number].factor * leading_value(values(number)));
      numbers[1] = nodes_[number].node;
      __builtin_memcpy(numbers + 2, values(number), P * sizeof(double));
      cursor.advance(static_cast<std::size_t>(numbers[0] != 0));
    }
  }

  PAULIUM_INLINE double* values(Index number) const { return values_ + std::size_t{number} * P; }
  PAULIUM_INLINE Node node(Index number) const { return nodes_[number].node; }
  /// Of a settled term: 1 if its coefficient is minus its node's value.
  PAULIUM_INLINE unsigned is_negated(Index number) const { return nodes_[number].factor < 0; }

  /// The term that an edge of this amount goes to, or 0 if the edge is too small. A term that is
  /// made for it has the value 0, and counts as living until it is measured.
  PAULIUM_INLINE Index end_of_edge(const Word* string, double amount, const RecordedStep& step) {
    const double floor = step.cut.floor_of(string, strings.words());
    if (amount * EdgeLog::kEdgesPerFloor < floor) return 0;
    Index number = table.find(string);
    if (sizes[number] != 0) return number;
    if (amount < floor) return 0;
    if (number == 0) {
      number = table.end();
      table.add(string);
      flips[number] = flips_of(string);
    } else {
      --dropped_;
    }
    for (unsigned p = 0; p < P; p += Simd::kWidth) Simd::store(values(number) + p, Batch(0.0));
    nodes_[number] = {1, log.new_node()};
    sizes[number] = Rule::kLeastThreshold;
    return number;
  }

  /// Leaves the term with a node of its own, and a factor of 1 or -1.
  PAULIUM_INLINE void settle(Index number, const RecordedStep& step) {
    if (__builtin_fabs(nodes_[number].factor) != 1 || nodes_[number].node == kUnitNode)
      log_factor(number, step.layer - 1);
  }

  PAULIUM_INLINE void scale(Index number, double factor) {
    nodes_[number].factor *= factor;
    sizes[number] *= __builtin_fabs(factor);
  }

  /// Adds to the values of a settled term.
  PAULIUM_INLINE void add(Index number, const double* amounts) {
    double* const value = values(number);
    for (unsigned p = 0; p < P; p += Simd::kWidth)
      Simd::store(value + p, Simd::load(value + p) + Simd::load(amounts + p));
  }

  /// After the values of a settled term have changed.
  PAULIUM_INLINE void measure(Index number) { sizes[number] = largest_size<P>(values(number)); }

  /// For a term that has changed.
  PAULIUM_INLINE void apply_rule(Index number, RecordedStep& step) {
    const double size = sizes[number];
    const double seen = size * step.reach(flips[number]);
    if (seen < log.tolerance || size < step.cut.floor_of(table[number], strings.words())) {
      drop(number, seen, step);
    } else if (sink_.rule.has_judge()) {
      double judged = size;
      if (!step.cut.judge(table[number], strings.words(), &judged, step.gates)) ++dropped_;
      scale(number, judged / size);
    }
  }

  PAULIUM_INLINE void drop(Index number, double seen, RecordedStep& step) {
    step.cut.count(seen);
    sizes[number] = 0;
    ++dropped_;
  }

  /// Forgets the terms that were dropped, if they are many.
  void tidy() {
    if (3 * dropped_ <= table.end() + 16) return;
    table.filter([&](Index number, Index kept) {
      if (sizes[number] == 0) return false;
      sizes[kept] = sizes[number];
      nodes_[kept] = nodes_[number];
      flips[kept] = flips[number];
      __builtin_memmove(values(kept), values(number), P * sizeof(double));
      return true;
    });
    dropped_ = 0;
  }

  const Strings<K> strings;
  StringTable<Simd, K> table;
  EdgeLog& log;
  /// The largest size of each term's coefficient at any point.
  double* sizes = nullptr;
  /// The hash of the qubits that each flips. Its top bit is free for a mark.
  std::uint32_t* flips = nullptr;

 private:
  PAULIUM_INLINE std::uint32_t flips_of(const Word* string) const {
    std::uint32_t hash = 0;
    for (std::size_t w = 0; w < strings.words(); ++w) {
      for (Word rest = string[w] & log.flip_mask[w]; rest != 0; rest &= rest - 1)
        hash ^= log.flip_hashes[64 * w + lowest_bit(rest)];
    }
    return hash;
  }

  void log_factor(Index number, std::uint32_t layer) {
    const auto [factor, node] = nodes_[number];
    const bool own = node != kUnitNode;
    nodes_[number] = {1, own ? node : log.new_node()};
    const double weight = own ? factor - 1 : factor;
    log.add_weight(weight);
    log.add(node, nodes_[number].node, layer, kWeighted,
            sizes[number] * __builtin_fabs(weight / factor));
    for (unsigned p = 0; p < P; ++p) values(number)[p] *= factor;
  }

  RecordSpace& space_;
  Sink& sink_;
  NodeTerm* nodes_ = nullptr;
  double* values_ = nullptr;
  std::size_t dropped_ = 0;
};

}  // namespace paulium::engine
