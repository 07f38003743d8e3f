#pragma once

#include <atomic>
#include <optional>
#include <stdexcept>
#include <vector>

#include "methods/live/resting_terms.hpp"
#include "paulium/engine/propagator.hpp"
#include "rules/truncation.hpp"
#include "runtime/exact_sum.hpp"

namespace paulium::engine {

/// What a `Propagator` holds. Threads, tables and the floating-point mode are taken for each call,
/// so between calls it has only terms, waiting gates and accounts.
class LiveOperator {
 public:
  LiveOperator(PauliSum op, const Options& options);

  Width width() const { return width_; }
  const Comm& comm() const { return options_.comm; }
  void apply(const Circuit& circuit);
  std::size_t size();
  Complex expectation(const State& state);
  void for_each_block(const BlockVisitor& visit, int threads);
  PauliSum op();
  Outcome outcome();

 private:
  /// The value of this rank's terms in a product state.
  struct Reading {
    State state;
    ExactComplexSum value{};
    /// Whether it was asked for since gates last ran. If not, it is not kept up.
    bool is_wanted = true;
  };

  /// Runs `body` as one collective call.
  template <class Body>
  auto call(Body body);
  Circuit waiting_circuit() const;
  void run_waiting();
  std::optional<Support> bits_to_take(const Program& program, const Truncation& truncation) const;
  void note(Run& run, const RawSum& terms, double sign);
  void account(Run& run, const Truncation& truncation);
  const Layout& layout() const { return lent_ ? lent_->data().layout : resting_.layout(); }
  const Terms& terms() const { return lent_ ? *lent_->data().terms : resting_.terms(); }

  Options options_;
  Width width_;
  /// In the order in which they act on the operator.
  std::vector<Circuit> waiting_;
  std::size_t waiting_gates_ = 0;
  /// The terms are in one of these.
  RestingTerms resting_;
  std::optional<PauliSum> lent_;
  std::optional<Reading> reading_;

  std::size_t size_ = 0;
  std::size_t gates_done_ = 0;
  /// The input's largest coefficient.
  double largest_ = 0;
  /// `max_memory` may have raised it.
  double threshold_ = 0;
  /// On this rank.
  Dropped dropped_;
  Stats stats_;

  std::atomic<bool> is_busy_ = false;
  bool has_lost_terms_ = false;
};

}  // namespace paulium::engine
