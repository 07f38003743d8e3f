#include "runtime/crew.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

Crew::Crew(Run& run, double threshold)
    : run_(run),
      threshold_(std::max(threshold, std::numeric_limits<double>::denorm_min())),
      workers_(run.threads()) {}

std::size_t Crew::bins_for(std::size_t rows, RowShape shape) {
  if (most_threads_ == 0) {
    most_threads_ = transport::reduced(run_.comm(), run_.stats.threads, transport::Reduction::max);
  }
  return bin_count(rows, shape, run_.comm().size(), most_threads_);
}

Worker& Crew::worker(std::size_t index) {
  auto& worker = workers_[index];
  if (!worker) worker = std::make_unique<Worker>(run_);
  if (!worker->started()) {
    worker->start(route_);
    worker->threshold = threshold_;
  }
  return *worker;
}

Written Crew::collect() {
  const std::size_t words =
      route_.partition != nullptr ? route_.partition->pivots.size() : route_.from.words;
  Written written{{{words, route_.from.values}, std::vector<Blocks>(route_.bins)},
                  std::vector<Word>(words)};
  for (const auto& worker : workers_) {
    if (!worker || !worker->started()) continue;
    worker->finish(written.bins, written.support);
    dropped_.add(std::exchange(worker->dropped, {}));
  }
  return written;
}

Written Crew::reroute(Terms terms, Route route) {
  route.from = terms.shape;
  return pass(route, [&] {
    run_.for_each_block(terms.blocks, [&](std::size_t index, Block& block) {
      worker(index).write(block.span());
      block = Block();
    });
  });
}

Written Crew::consume(Bins& bins, const Census& census, const Partition& partition,
                      const Route& route, const std::function<void(Bucket, Worker&)>& kernel) {
  return pass(route, [&] {
    exchange(run_, bins, census, [&](std::size_t index, Bin& bin) {
      Worker& mine = worker(index);
      mine.split(partition, bin.spans, std::move(bin.blocks),
                 [&](Bucket bucket) { kernel(bucket, mine); });
    });
  });
}

Dropped Crew::dropped() const {
  std::array sums{dropped_.sum, dropped_.squares};
  transport::all_reduce(run_.comm(), sums, transport::Reduction::sum);
  return {sums[0], sums[1]};
}

}  // namespace paulium::engine
