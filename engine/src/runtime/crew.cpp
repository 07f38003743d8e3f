#include "runtime/crew.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

Crew::Crew(Run& run, double threshold)
    : run_(run),
      grid_(run.comm()),
      threshold_(std::max(threshold, std::numeric_limits<double>::denorm_min())),
      workers_(run.threads()) {}

void Crew::expect_sizes_up_to(double largest) {
  if (std::isnormal(largest)) scale_ = std::ldexp(1.0, -std::ilogb(largest));
}

void Crew::watch_memory() {
  if (const auto limit = run_.options().max_memory) budget_ = std::make_unique<Budget>(*limit);
}

void Crew::raise_threshold(double threshold) {
  double now = threshold_;
  while (now < threshold && !threshold_.compare_exchange_weak(now, threshold)) {
  }
}

void Crew::raise_for_memory(double threshold) {
  raised_for_memory_ = true;
  raise_threshold(threshold);
}

void Crew::cut_written() {
  const std::lock_guard alone(budget_->writing);
  if (!budget_->is_tight()) return;
  const auto edit_all = [&](auto edit) {
    for (const auto& worker : workers_) {
      if (Scatter* scatter = worker ? worker->written() : nullptr) {
        scatter->edit_bins([&](Blocks& blocks) { edit(blocks, scatter->shape()); });
      }
    }
  };
  std::size_t bytes = 0;
  edit_all([&](Blocks& blocks, RowShape shape) { bytes += count_rows(blocks) * shape.bytes(); });
  // Cutting so few would raise the threshold a long way and free nothing.
  if (bytes < budget_->limit() / 32) return;

  SizeHistogram sizes;
  edit_all([&](Blocks& blocks, RowShape shape) {
    for (const Block& block : blocks) {
      for_each_row(block.span(), shape, [&](const Word* row) { sizes.add(magnitude(row, shape)); });
    }
  });
  raise_for_memory(sizes.threshold_for(Budget::kKeptShare));
  const double threshold = threshold_;
  edit_all([&](Blocks& blocks, RowShape shape) {
    retain_rows(blocks, shape, [&](const Word* row) {
      const double size = magnitude(row, shape);
      if (size < threshold) dropped_.add(size);
      return size >= threshold;
    });
  });
}

void Crew::free_workspaces() {
  for (auto& worker : workers_) worker.reset();
  run_.exchange_buffer = {};
}

std::size_t Crew::bins_for(std::size_t rows, RowShape shape) {
  if (most_threads_ == 0) {
    most_threads_ = transport::reduced(run_.comm(), run_.stats.threads, transport::Reduction::max);
  }
  return bin_count(rows, shape, grid_.column.size, run_.comm().size() * most_threads_);
}

Worker& Crew::worker(std::size_t index) {
  auto& worker = workers_[index];
  if (worker && worker->written() != nullptr) return *worker;
  // `cut_written` must not meet a worker that is half made.
  const auto writing =
      budget_ ? std::shared_lock(budget_->writing) : std::shared_lock<std::shared_mutex>();
  if (!worker) worker = std::make_unique<Worker>(*this);
  worker->start(route_);
  return *worker;
}

Written Crew::collect() {
  const std::size_t words =
      route_.partition != nullptr ? route_.partition->pivots.size() : route_.from.words;
  Written written{{{words, route_.from.values}, std::vector<Blocks>(route_.bins)},
                  std::vector<Word>(words)};
  for (const auto& worker : workers_) {
    if (!worker || worker->written() == nullptr) continue;
    dropped_.add(worker->finish(written.bins, written.support));
  }
  if (raised_for_memory_) run_.stats.memory_limited = true;
  return written;
}

void Crew::drain(Blocks& blocks) {
  run_.for_each_block(blocks, [&](std::size_t index, Block& block) {
    worker(index).write(block.span());
    block = Block();
  });
}

Written Crew::reroute(Terms terms, Route route) {
  route.from = terms.shape;
  return pass(route, [&] { drain(terms.blocks); });
}

Bins Crew::relay(Bins& bins, const Census& census, const Partition& partition) {
  constexpr Word kRowSalt = 0x165667B19E3779F9;
  const std::size_t length = grid_.row.size;
  Census share;
  for (const std::size_t rows : census.rows)
    share.total += share.rows.emplace_back((rows + length - 1) / length);
  const std::size_t fine =
      bin_count(census.total / grid_.column.size, bins.shape, length, length * most_threads_);
  const Route route{.from = bins.shape, .partition = &partition, .bins = fine, .salt = kRowSalt};
  return pass(route,
              [&] {
                exchange(run_, grid_.column, bins, share, [&](std::size_t index, Bin& bin) {
                  for (const RowSpan rows : bin.spans) worker(index).write(rows);
                });
              })
      .bins;
}

Written Crew::consume(Bins& bins, const Census& census, const Partition& partition,
                      const Route& route, const std::function<void(Bucket, Worker&)>& kernel) {
  const bool two_hops = grid_.row.size > 1;
  Census in_row;
  if (two_hops) {
    bins = relay(bins, census, partition);
    in_row = take_census(run_, grid_.row, bins);
  }
  return pass(route, [&] {
    exchange(run_, two_hops ? grid_.row : grid_.column, bins, two_hops ? in_row : census,
             [&](std::size_t index, Bin& bin) {
               Worker& mine = worker(index);
               mine.split(partition, bin.spans, std::move(bin.blocks),
                          [&](Bucket bucket) { kernel(bucket, mine); });
             });
  });
}

Outcome Crew::outcome() const {
  const Dropped all = dropped();
  return {all.sum(), all.norm(), run_.final_stats()};
}

}  // namespace paulium::engine
