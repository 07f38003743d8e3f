#include "passes/filter.hpp"

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

double threshold_to_keep(Run& run, double share, std::span<const RowSpan> rows, RowShape shape) {
  double threshold = 0;
  if (share < 1) {
    PerWorker<SizeHistogram> parts(run);
    run.for_each_block(rows,
                       [&](std::size_t worker, RowSpan span) { parts[worker].add(span, shape); });
    SizeHistogram sizes;
    parts.for_each([&](const SizeHistogram& part) { sizes.add(part); });
    threshold = sizes.threshold_for(share);
  }
  return transport::reduced(run.comm(), threshold, transport::Reduction::max);
}

Dropped dropped_on_all_ranks(const Run& run, const Truncation& truncation) {
  Dropped all = truncation.dropped;
  transport::all_reduce(run.comm(), all.parts(), transport::Reduction::sum);
  return all;
}

Outcome outcome_of(const Run& run, const Truncation& truncation) {
  const Dropped all = dropped_on_all_ranks(run, truncation);
  return {all.sum(), all.norm(), run.final_stats()};
}

}  // namespace paulium::engine
