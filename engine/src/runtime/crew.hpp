#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "kernels/worker.hpp"
#include "runtime/exchange.hpp"
#include "runtime/run.hpp"
#include "truncation/budget.hpp"

namespace paulium::engine {

/// The rows that a pass wrote on this rank.
struct Written {
  Bins bins;
  /// The OR of their strings.
  std::vector<Word> support;
};

/// The workers of a run, and the passes that they make over rows.
class Crew {
 public:
  explicit Crew(Run& run, double threshold = 0);

  Run& run() const { return run_; }
  double threshold() const { return threshold_; }
  /// Never lowers it.
  void raise_threshold(double threshold);

  /// For the workers' tallies. `largest` is the operator's largest coefficient.
  void expect_sizes_up_to(double largest);
  double scale() const { return scale_; }

  /// From now on, `max_memory` may cut rows as they are written. They must be whole terms.
  void watch_memory();
  /// Null unless it watches a limit.
  Budget* budget() const { return budget_.get(); }
  void raise_for_memory(double threshold);
  /// Makes room within a pass, by dropping the smallest of the rows written so far.
  void cut_written();
  void free_workspaces();

  /// Collective. The bins to write about this many rows into. It is the same on every rank.
  std::size_t bins_for(std::size_t rows, RowShape shape);

  /// Runs `body`, in which tasks write to `worker(k)`, and returns what they wrote.
  template <class Body>
  Written pass(const Route& route, Body body) {
    route_ = route;
    body();
    return collect();
  }
  Worker& worker(std::size_t index);

  /// Within a pass: writes the rows, and frees their blocks as they are read.
  void drain(Blocks& blocks);
  /// A pass that sends rows along a route, without leaving this rank.
  Written reroute(Terms terms, Route route);

  /// Collective. Exchanges bins that follow `partition`, and calls `kernel(bucket, worker)` on
  /// each bucket of them.
  Written consume(Bins& bins, const Census& census, const Partition& partition, const Route& route,
                  const std::function<void(Bucket, Worker&)>& kernel);

  Dropped& dropped_here() { return dropped_; }
  void count_dropped(const Dropped& dropped) { dropped_.add(dropped); }
  /// Collective. All that has been dropped, on all ranks.
  Dropped dropped() const { return dropped_.on_all_ranks(run_.comm()); }
  /// Collective.
  Outcome outcome() const;

 private:
  Written collect();
  /// The first of two hops: takes each bin to the row of ranks that owns it, and sorts it there
  /// into finer bins.
  Bins relay(Bins& bins, const Census& census, const Partition& partition);

  Run& run_;
  Grid grid_;
  std::atomic<double> threshold_;
  double scale_ = 1;
  std::unique_ptr<Budget> budget_;
  std::atomic<bool> raised_for_memory_ = false;
  Route route_;
  std::size_t most_threads_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  Dropped dropped_;
};

}  // namespace paulium::engine
