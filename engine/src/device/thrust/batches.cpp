#include "device/thrust/batches.hpp"

#include "device/thrust/transfers.hpp"

namespace paulium::engine::device {

Written Batches::run(Bins& bins, const StagePass& pass) {
  return router_.consume(
      bins, pass.sizes, pass.task.stage.partition, route_of(pass, bins.shape(), router_),
      [&](std::size_t worker, Bucket bucket) { add(worker, bucket); },
      [&] { run_batch(std::exchange(waiting_, {}), std::nullopt); });
}

void Batches::add(std::size_t worker, Bucket bucket) {
  Part part{{input_.task.stage.words}};
  for (const RowSpan rows : bucket) part.add_rows(rows);
  std::vector<Part> full;
  {
    const std::lock_guard lock(waiting_mutex_);
    waiting_rows_ += part.size();
    const bool is_full =
        device_switches.batch_words.reached_by(waiting_rows_ * part.shape.stride()) ||
        waiting_rows_ >= most_rows_;
    waiting_.push_back(std::move(part));
    if (!is_full) return;
    full.swap(waiting_);
    waiting_rows_ = 0;
  }
  run_batch(full, worker);
}

void Batches::run_batch(std::span<const Part> parts, std::optional<std::size_t> worker) {
  std::vector<RowSpan> spans;
  for (const Part& part : parts) {
    for (const Block& block : part.blocks) spans.push_back(block.span());
  }
  if (spans.empty()) return;
  try {
    HostColumns results;
    {
      const std::lock_guard lock(device_mutex_);
      upload(terms_, parts[0].shape, spans);
      dropped.push_back(terms_.run(input_, [&] { router_.run().poll(); }).dropped);
      results.read(terms_, 0, terms_.rows());
    }
    ++counts.batches;
    return worker ? results.write_to(router_.sink(*worker)) : results.write_to(router_);
  } catch (const DeviceFull&) {
    ++counts.overflows;
  }
  if (parts.size() == 1) {
    ++counts.buckets_on_host;
    const std::size_t own = worker.value_or(0);
    return router_.run().kernels().run_stage(input_.task, spans, router_.workspace(own),
                                             router_.sink(own));
  }
  most_rows_ = count_rows(spans) / 2;
  run_batch(parts.first(parts.size() / 2), worker);
  run_batch(parts.subspan(parts.size() / 2), worker);
}

}  // namespace paulium::engine::device
