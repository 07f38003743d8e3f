#include "passes/router.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "paulium/transport/collectives.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// Calls `visit(rows)` on all of a bin, in memory, and frees its blocks as they are read.
template <class Visit>
void read_bin(ArrivedBin& bin, Visit visit) {
  Blocks loaded;
  for (Block& block : bin.blocks) {
    block.move_to_memory(loaded);
    for (const Block& part : loaded) visit(part.span());
    loaded.clear();
  }
  for (const RowSpan rows : bin.received) visit(rows);
  bin.release();
}

/// Calls `task(bucket)` on parts of a bin that fit in cache and keep its cosets whole.
void for_each_bucket(Run& run, Writer& writer, const Partition& partition, ArrivedBin& bin,
                     std::size_t bucket_rows, const std::function<void(Bucket)>& task) {
  constexpr std::size_t kMaxBuckets = 1024;
  constexpr Word kBucketSalt = 0xC2B2AE3D27D4EB4F;
  const RowShape shape = writer.shape();
  const auto run_bucket = [&](Blocks blocks, std::span<const RowSpan> received) {
    move_to_memory(blocks);
    std::vector<RowSpan> spans = spans_of(blocks);
    spans.insert(spans.end(), received.begin(), received.end());
    task(spans);
  };
  const std::size_t rows = bin.rows();
  if (rows <= 4 * bucket_rows) {
    // Other threads would soon wait for the chunk's buffer.
    if (run.threads() > 1) bin.copy_received(shape);
    return run_bucket(std::move(bin.blocks), bin.received);
  }
  speed_switches.bucket_rows.note();

  // A bin that is about to be read again goes back to disk only if it is a burden by itself.
  Spill* const spill = run.spill();
  const bool spills = spill != nullptr && spill->is_burden(rows * shape.bytes());
  BinWriter into;
  into.start(shape, std::min(rows / bucket_rows, kMaxBuckets), kBucketSalt,
             spills ? spill : nullptr);
  read_bin(bin, [&](RowSpan span) {
    for (std::size_t first = 0; first < span.rows; first += writer.staging_rows()) {
      const std::size_t count = std::min(writer.staging_rows(), span.rows - first);
      writer.sort_into(into, &partition, {span.data + first * shape.stride(), count});
    }
  });
  for (std::size_t k = 0; k < into.bins(); ++k) {
    writer.poll();
    run_bucket(BinWriter::gather(std::array{&into}, k), {});
  }
}

/// No result depends on these limits.
void fit_to_budget(Workspace& space, Run& run, RowShape shape) {
  // A list takes about six times its rows, and may double in a step.
  constexpr std::size_t kBudgetOverTable = 32;
  const std::size_t bytes = run.options().max_memory.value() / run.threads() / kBudgetOverTable;
  space.key_bits = std::min<std::size_t>(space.key_bits, std::bit_width(bytes / sizeof(Index) | 1));
  if (run.spill() != nullptr)
    space.most_in_list = std::min(speed_switches.list_terms.size, bytes / shape.bytes());
}

}  // namespace

Router::Router(Run& run, Truncation& truncation, MemoryGuard* guard)
    : run_(run), truncation_(truncation), guard_(guard), workers_(run.threads()) {}

Router::~Router() { free_workers(); }

/// A large workspace takes a fifth of a millisecond to give back to the system.
void Router::free_workers() {
  const auto free = [&](std::size_t worker) { workers_[worker].reset(); };
  if (std::ssize(workers_) - std::count(workers_.begin(), workers_.end(), nullptr) > 2)
    return run_.clean_up(workers_.size(), free);
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) free(worker);
}

void Router::free_workspaces() {
  free_workers();
  run_.exchange_buffer = {};
}

const Grid& Router::grid() {
  return grid_ ? *grid_ : grid_.emplace(run_.comm(), run_.most_threads());
}

std::size_t Router::bins_for(std::size_t rows, RowShape shape) {
  return bin_count(run_, rows, shape, grid().column.size, run_.comm().size());
}

void Router::begin(const Route& route) {
  route_ = route;
  if (run_.spill() != nullptr) run_.spill()->take_stock();
  const Stage* stage = route.task != nullptr ? &route.task->stage : route.replayed;
  const Layout* layout = stage != nullptr ? &stage->layout : route.uncut;
  tests_ = layout != nullptr ? truncation_.tests_for(*layout) : StringTests();
}

Router::Worker& Router::started(std::size_t worker) {
  auto& mine = workers_[worker];
  if (!mine) mine = std::make_unique<Worker>(run_, truncation_, guard_);
  if (!mine->writer.started()) {
    mine->writer.start(route_, tests_);
    if (run_.options().max_memory) fit_to_budget(mine->space, run_, route_.from);
  }
  return *mine;
}

Written Router::collect() {
  if (guard_ != nullptr) guard_->end_pass();
  Written written{Bins(route_.to(), route_.bins), std::vector<Word>(route_.to().words)};
  std::vector<BinWriter*> writers;
  for (const auto& worker : workers_) {
    if (!worker || !worker->writer.started()) continue;
    writers.push_back(&worker->writer.bins());
    truncation_.dropped.add(worker->writer.finish(written.support));
  }
  const std::size_t bins = route_.bins;
  if (bins == 1 && writers.size() > 1) {
    std::size_t blocks = 0;
    for (const BinWriter* writer : writers) blocks += writer->blocks_in(0);
    written.bins.add(0, BinWriter::gather(writers, 0, with_room<Block>(run_, blocks)));
    return written;
  }
  const std::size_t tasks =
      std::min(speed_switches.gathered_lists.pieces(workers_.size() * bins), bins);
  const auto gather = [&](std::size_t /*worker*/, std::size_t task) {
    for (std::size_t bin = task * bins / tasks; bin < (task + 1) * bins / tasks; ++bin)
      written.bins.add(bin, BinWriter::gather(writers, bin));
  };
  tasks == 1 ? gather(0, 0) : run_.parallel(tasks, gather);
  return written;
}

void Router::drain(Blocks& blocks) {
  run_.for_each_block(blocks, [&](std::size_t worker, Block& block) {
    sink(worker).write(block.span());
    block = Block();
  });
}

Written Router::reroute(Terms terms, Route route) {
  route.from = terms.shape;
  return pass(route, [&] { drain(terms.blocks); });
}

Bins Router::relay(Bins& bins, const BinSizes& sizes, const Partition& partition) {
  constexpr Word kRowSalt = 0x165667B19E3779F9;
  const std::size_t length = grid().row.size;
  BinSizes share;
  for (const std::size_t rows : sizes.rows)
    share.total += share.rows.emplace_back((rows + length - 1) / length);
  const std::size_t fine =
      bin_count(run_, sizes.total / grid().column.size, bins.shape(), length, length);
  const Route route{.from = bins.shape(), .partition = &partition, .bins = fine, .salt = kRowSalt};
  const auto forward = [&](std::size_t worker, ArrivedBin& bin) {
    read_bin(bin, [&](RowSpan rows) { sink(worker).write(rows); });
  };
  return pass(route, [&] { exchange(run_, grid().column, bins, share, forward); }).bins;
}

Written Router::consume(Bins& bins, const BinSizes& sizes, const Partition& partition,
                        const Route& route, const std::function<void(std::size_t, Bucket)>& task,
                        const std::function<void()>& finish) {
  const bool two_hops = grid().row.size > 1;
  BinSizes in_row;
  if (two_hops) {
    bins = relay(bins, sizes, partition);
    in_row = measure_bins(run_, grid().row, bins);
  }
  const auto run_bin = [&](std::size_t worker, ArrivedBin& bin) {
    Worker& mine = started(worker);
    std::size_t rows = speed_switches.bucket_rows.size;
    // That kernel has a whole bucket in one list, and cannot split it.
    if (route.task != nullptr && route.task->stage.kind == Plan::Kind::centered)
      rows = std::clamp<std::size_t>(mine.space.most_in_list / 8, 1, rows);
    for_each_bucket(run_, mine.writer, partition, bin, rows,
                    [&](Bucket bucket) { task(worker, bucket); });
  };
  return pass(route, [&] {
    exchange(run_, two_hops ? grid().row : grid().column, bins, two_hops ? in_row : sizes, run_bin);
    if (finish) finish();
  });
}

}  // namespace paulium::engine
