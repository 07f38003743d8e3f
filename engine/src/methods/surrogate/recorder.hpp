#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/recording/edge_log.hpp"
#include "loop/reach.hpp"
#include "methods/surrogate/memory_limit.hpp"
#include "passes/stage_runner.hpp"

namespace paulium::engine {

/// This rank's log of one stage.
struct LoggedStage {
  /// By step.
  std::vector<std::uint32_t> angles{};
  /// Rows of edges, each weighted one after its weight. No two parts share a node.
  std::vector<Blocks> parts{};
};

/// What is recorded.
struct RecordedProgram {
  std::shared_ptr<const Program> program{};
  std::vector<AnglePoints> angles{};
  Reach reach{};
  /// What adds less than this to the result is left out.
  double tolerance = 0;
  /// What the amounts of edges are multiples of.
  double unit = 1;
};

struct Log {
  std::vector<LoggedStage> stages{};
  /// Above every node of every rank.
  std::size_t nodes = 1;
};

/// Runs stages at all the points of a recording, and logs them. Once the log has passed the limit,
/// it only counts.
class Recorder final : public StageRunner {
 public:
  /// It refers to the first three. The nodes from 1 to `input_nodes` are the caller's.
  Recorder(Router& router, const RecordedProgram& program, MemoryLimit& limit,
           std::size_t input_nodes);
  ~Recorder() override;

  Written run(Bins& bins, const StagePass& pass) override;
  /// Collective. Throws OutOfMemory if the log did not fit.
  Log take();

 private:
  class Writer;
  /// Before the log takes a block. Returns whether it is still kept.
  bool count_block();
  /// With the work of pruning.
  std::size_t bytes_needed() const;

  Router& router_;
  const RecordedProgram& program_;
  MemoryLimit& limit_;
  Log log_;
  std::vector<std::unique_ptr<Writer>> writers_;
  std::atomic<std::size_t> node_batches_ = 0;
  /// Of the log: all that were written, and those that are still held.
  std::atomic<std::size_t> blocks_ = 0;
  std::atomic<std::size_t> held_blocks_ = 0;
  /// The most that was in use beside the log.
  std::atomic<std::size_t> term_bytes_ = 0;
  std::atomic<bool> overflowed_ = false;
  /// Held to change `log_` during a stage.
  std::mutex log_lock_;
};

}  // namespace paulium::engine
