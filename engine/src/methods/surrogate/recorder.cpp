#include "methods/surrogate/recorder.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kNodesPerBatch = 1024;
/// Pruning takes a pointer and a number for each node, and its result grows beside the log.
constexpr std::size_t kPruningNodeBytes = 12;
constexpr std::size_t kPruningBlockBytes = kBlockBytes;

}  // namespace

class Recorder::Writer final : public EdgeLog {
 public:
  explicit Writer(Recorder& owner) : owner_(owner) {}

  /// Ends a part, once its bucket is done.
  void close() {
    if (open_.empty()) return;
    open_.back().set_rows((next_row_ - open_.back().data()) / kRowWords);
    next_row_ = end_row_ = nullptr;
    const std::lock_guard lock(owner_.log_lock_);
    if (owner_.overflowed_) return forget();
    owner_.log_.stages.back().parts.push_back(std::exchange(open_, {}));
  }

 private:
  void forget() {
    owner_.held_blocks_ -= open_.size();
    open_.clear();
  }

  void take_nodes() override {
    const Comm& comm = owner_.router_.run().comm();
    const std::size_t first =
        1 + (owner_.node_batches_++ * comm.size() + comm.rank()) * kNodesPerBatch;
    if (first + kNodesPerBatch > std::numeric_limits<Node>::max()) {
      throw OutOfMemory(
          "the recording is past the limit of 2^32 terms made: raise threshold, or "
          "lower max_weight or a surrogate's radius");
    }
    next_node_ = static_cast<Node>(first);
    end_node_ = static_cast<Node>(first + kNodesPerBatch);
  }

  void take_rows() override {
    constexpr RowShape kShape{kRowWords - 1};
    if (!owner_.count_block()) forget();
    Block& block = open_.emplace_back(kShape);
    block.set_rows(block.capacity(kShape));
    next_row_ = block.data();
    end_row_ = next_row_ + block.rows() * kRowWords;
  }

  Recorder& owner_;
  Blocks open_;
};

Recorder::Recorder(Router& router, const RecordedProgram& program, MemoryLimit& limit,
                   std::size_t input_nodes)
    : router_(router), program_(program), limit_(limit) {
  const std::size_t batch = kNodesPerBatch * router.run().comm().size();
  node_batches_ = (input_nodes + batch - 1) / batch;
  for (std::size_t k = 0; k < router.run().threads(); ++k) {
    Writer& writer = *writers_.emplace_back(std::make_unique<Writer>(*this));
    writer.angles = program.angles.data();
    writer.tolerance = program.tolerance;
    writer.per_unit = 1 / program.unit;
  }
}

Recorder::~Recorder() = default;

Written Recorder::run(Bins& bins, const StagePass& pass) {
  const Stage& stage = pass.task.stage;
  const Route route = route_of(pass, bins.shape(), router_);
  if (stage.steps.empty()) return router_.reroute(bins.take_all(), route);
  for (const auto& writer : writers_) {
    writer->reaches = pass.task.reaches.data();
    writer->flip_hashes = pass.task.flip_hashes.data();
    writer->flip_mask = pass.task.flip_bits.data();
  }
  LoggedStage& logged = log_.stages.emplace_back();
  for (const Step& step : stage.steps)
    logged.angles.push_back(static_cast<std::uint32_t>(step.derivative.angle));
  const auto kernel = router_.run().kernels().record_stage;
  return router_.consume(bins, pass.sizes, stage.partition, route,
                         [&](std::size_t worker, Bucket bucket) {
                           kernel(pass.task, bucket, router_.workspace(worker),
                                  router_.sink(worker), *writers_[worker]);
                           writers_[worker]->close();
                         });
}

bool Recorder::count_block() {
  ++blocks_;
  const std::size_t held = held_blocks_++ * kBlockBytes;
  const std::size_t terms = std::max(limit_.used(), held) - held;
  if (terms > term_bytes_) term_bytes_ = terms;
  if (limit_.allows(held + terms)) return !overflowed_;
  if (!limit_.allows(terms)) limit_.refuse("more than", bytes_needed());
  const std::lock_guard lock(log_lock_);
  overflowed_ = true;
  for (LoggedStage& stage : log_.stages) {
    for (const Blocks& part : std::exchange(stage.parts, {})) held_blocks_ -= part.size();
  }
  return false;
}

std::size_t Recorder::bytes_needed() const {
  const std::size_t nodes = node_batches_ * kNodesPerBatch * router_.run().comm().size();
  return term_bytes_ + blocks_ * (kBlockBytes + kPruningBlockBytes) + nodes * kPruningNodeBytes;
}

Log Recorder::take() {
  const Comm& comm = router_.run().comm();
  if (overflowed_) limit_.refuse("up to about", bytes_needed());
  limit_.expect(bytes_needed());
  const std::size_t batches =
      transport::reduced(comm, node_batches_.load(), transport::Reduction::max);
  log_.nodes = 1 + batches * comm.size() * kNodesPerBatch;
  return std::move(log_);
}

}  // namespace paulium::engine
