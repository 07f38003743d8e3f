#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/kernels.hpp"
#include "kernels/workspace.hpp"
#include "passes/writer.hpp"
#include "runtime/exchange.hpp"

namespace paulium::engine {

/// Makes passes over rows: on this rank's threads, and through the exchange.
class Router {
 public:
  /// Its passes drop nothing but zeros.
  explicit Router(Run& run) : Router(run, no_truncation_) {}
  Router(Run& run, Truncation& truncation, MemoryGuard* guard = nullptr);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  ~Router();

  Run& run() const { return run_; }

  /// Collective. The bins to write about this many rows into. It is the same on every rank.
  std::size_t bins_for(std::size_t rows, RowShape shape);

  /// Runs `body`, in which tasks write to `sink(worker)`, and returns what they wrote.
  template <class Body>
  Written pass(const Route& route, Body body) {
    begin(route);
    body();
    return collect();
  }
  Sink& sink(std::size_t worker) { return started(worker).writer; }
  Workspace& workspace(std::size_t worker) { return started(worker).space; }
  void free_workspaces();

  /// Within a pass: writes the rows, and frees their blocks as they are read.
  void drain(Blocks& blocks);
  /// A pass that sends rows along a route, without leaving this rank.
  Written reroute(Terms terms, Route route);

  /// Collective. Exchanges bins that follow `partition`, and calls `task(worker, bucket)` on each
  /// bucket of them. Then `finish`, if given, may write what the tasks have held back.
  Written consume(Bins& bins, const BinSizes& sizes, const Partition& partition, const Route& route,
                  const std::function<void(std::size_t, Bucket)>& task,
                  const std::function<void()>& finish = {});

 private:
  struct Worker {
    Worker(Run& run, const Truncation& truncation, MemoryGuard* guard)
        : writer(run, truncation, guard) {}
    Writer writer;
    Workspace space;
  };

  /// Collective.
  const Grid& grid();
  void free_workers();
  void begin(const Route& route);
  Worker& started(std::size_t worker);
  Written collect();
  /// The first of two hops: takes each bin to the row of ranks that owns it, and sorts it there
  /// into finer bins.
  Bins relay(Bins& bins, const BinSizes& sizes, const Partition& partition);

  Truncation no_truncation_;
  Run& run_;
  Truncation& truncation_;
  MemoryGuard* guard_;
  std::optional<Grid> grid_;
  std::vector<std::unique_ptr<Worker>> workers_;
  /// Of the pass under way.
  Route route_;
  StringTests tests_;
};

}  // namespace paulium::engine
