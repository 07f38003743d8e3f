#include "passes/limits.hpp"

#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "passes/largest.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

void apply_max_terms(Run& run, Truncation& truncation, const Layout& layout, Written& written) {
  const RowShape shape = written.bins.shape();
  const Largest largest(run, layout, shape, written.bins.spans(), truncation.max_terms().value());
  truncation.dropped.add(filter(run, written, [&](Word* row, Dropped& dropped) {
    return largest.apply(row, shape, dropped);
  }));
}

void apply_max_error(Run& run, Truncation& truncation, const Layout& layout, Written& written) {
  const RowShape shape = written.bins.shape();
  const Affordable smallest(run, layout, shape, written.bins.spans(),
                            error_allowance(run, truncation));
  if (!smallest.drops_any()) return;
  truncation.dropped.add(filter(run, written, [&](Word* row, Dropped& dropped) {
    return smallest.apply(row, shape, dropped);
  }));
}

void apply_max_memory(Router& router, Truncation& truncation, MemoryGuard& guard,
                      Written& written) {
  Run& run = router.run();
  const RowShape shape = written.bins.shape();
  const double share = guard.share_that_fits([&] { router.free_workspaces(); });
  const double needed = threshold_to_keep(run, share, written.bins.spans(), shape);
  // A rank may have raised its own within the stage.
  const double threshold = transport::reduced(run.comm(), std::max(needed, truncation.threshold()),
                                              transport::Reduction::max);
  if (threshold > truncation.threshold()) run.stats.memory_limited = true;
  truncation.raise_threshold(threshold);
  if (run.stats.memory_limited) {
    const Rule rule = truncation.rule_by_size();
    truncation.dropped.add(filter(run, written, [&](Word* row, Dropped& dropped) {
      return rule.apply(row, shape, dropped);
    }));
  }
}

}  // namespace paulium::engine
