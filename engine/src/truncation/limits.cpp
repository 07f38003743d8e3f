#include "truncation/limits.hpp"

#include "paulium/transport/collectives.hpp"
#include "truncation/largest.hpp"

namespace paulium::engine {
namespace {

/// Drops the rows that fail `keep`, and finds the support of the rest.
template <class Keep>
void retain(Crew& crew, Written& written, Keep keep) {
  struct Part {
    Dropped dropped;
    std::vector<Word> support;
  };
  const RowShape shape = written.bins.shape;
  PerWorker<Part> parts(crew.run(), {{}, std::vector<Word>(shape.words)});
  crew.run().parallel(written.bins.blocks.size(), [&](std::size_t worker, std::size_t bin) {
    Part& part = parts[worker];
    std::vector<Word> support = part.support;
    retain_rows(written.bins.blocks[bin], shape, [&](const Word* row) {
      if (!keep(row)) {
        part.dropped.add(magnitude(row, shape));
        return false;
      }
      for (std::size_t w = 0; w < shape.words; ++w) support[w] |= row[w];
      return true;
    });
    part.support = support;
  });
  written.support.assign(shape.words, 0);
  parts.for_each([&](const Part& part) {
    crew.count_dropped(part.dropped);
    for (std::size_t w = 0; w < shape.words; ++w) written.support[w] |= part.support[w];
  });
}

void keep_largest(Crew& crew, const Layout& layout, Written& written, std::size_t count) {
  if (take_census(crew.run(), written.bins).total <= count) return;
  const Largest largest(crew.run(), layout, written.bins.shape, written.bins.blocks, count);
  retain(crew, written, [&](const Word* row) { return largest.includes(row); });
}

void fit_budget(Crew& crew, const Budget& budget, Written& written) {
  Run& run = crew.run();
  const RowShape shape = written.bins.shape;
  if (budget.share_that_fits() < 1) crew.free_workspaces();
  double threshold = crew.threshold();
  if (const double share = budget.share_that_fits(); share < 1) {
    SizeHistogram sizes;
    for (const Blocks& blocks : written.bins.blocks) {
      run.poll();
      for (const Block& block : blocks) {
        for_each_row(block.span(), shape,
                     [&](const Word* row) { sizes.add(magnitude(row, shape)); });
      }
    }
    threshold = std::max(threshold, sizes.threshold_for(share));
  }
  threshold = transport::reduced(run.comm(), threshold, transport::Reduction::max);
  if (threshold > crew.threshold()) run.stats.memory_limited = true;
  crew.raise_threshold(threshold);
  if (run.stats.memory_limited) {
    retain(crew, written, [&](const Word* row) { return magnitude(row, shape) >= threshold; });
  }
  budget.release_idle();
}

}  // namespace

void enforce_limits(Crew& crew, const Layout& layout, Written& written) {
  if (const auto count = crew.run().options().max_terms)
    keep_largest(crew, layout, written, *count);
  if (crew.budget() != nullptr) fit_budget(crew, *crew.budget(), written);
}

}  // namespace paulium::engine
