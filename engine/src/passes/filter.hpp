// Passes that drop rows where they lie. `keep(row, dropped)` may change a row, counts what it
// drops, and returns whether the row stays.
#pragma once

#include <span>

#include "passes/writer.hpp"

namespace paulium::engine {

/// Leaves the blocks before `first_block` alone.
template <class Keep>
Dropped filter(Run& run, Terms& terms, std::size_t first_block, Keep keep) {
  SizeSwitch& per_task = speed_switches.filter_blocks;
  std::vector<Blocks> parts(per_task.pieces(terms.blocks.size() - first_block));
  for (std::size_t k = first_block; k < terms.blocks.size(); ++k) {
    parts[(k - first_block) / per_task.size].push_back(std::move(terms.blocks[k]));
  }
  terms.blocks.resize(first_block);
  PerWorker<Dropped> dropped(run);
  run.parallel(parts.size(), [&](std::size_t worker, std::size_t k) {
    retain_rows(parts[k], terms.shape, [&](Word* row) { return keep(row, dropped[worker]); });
  });
  for (Blocks& part : parts) append(terms.blocks, std::move(part));
  Dropped all;
  dropped.for_each([&](const Dropped& part) { all.add(part); });
  return all;
}

template <class Keep>
Dropped filter(Run& run, Terms& terms, Keep keep) {
  return filter(run, terms, 0, keep);
}

/// The rows stay in their bins, and their support is found again.
template <class Keep>
Dropped filter(Run& run, Written& written, Keep keep) {
  struct Part {
    Dropped dropped;
    std::vector<Word> support;
  };
  const std::size_t words = written.bins.shape().words;
  PerWorker<Part> parts(run, {{}, std::vector<Word>(words)});
  run.parallel(written.bins.count(), [&](std::size_t worker, std::size_t bin) {
    // A copy, on the thread's own part of the heap.
    Part part = parts[worker];
    Terms terms{written.bins.shape(), written.bins.take(bin)};
    retain_rows(terms.blocks, terms.shape, [&](Word* row) {
      if (!keep(row, part.dropped)) return false;
      for (std::size_t w = 0; w < words; ++w) part.support[w] |= row[w];
      return true;
    });
    run.offer_to_spill(terms);
    written.bins.add(bin, std::move(terms.blocks));
    parts[worker] = part;
  });
  written.support.assign(words, 0);
  Dropped all;
  parts.for_each([&](const Part& part) {
    all.add(part.dropped);
    for (std::size_t w = 0; w < words; ++w) written.support[w] |= part.support[w];
  });
  return all;
}

/// Collective. The lowest threshold under which each rank keeps at most its `share` of its rows,
/// or 0 if every share is 1 or more.
double threshold_to_keep(Run& run, double share, std::span<const RowSpan> rows, RowShape shape);

/// Collective. What has been dropped on all ranks.
Dropped dropped_on_all_ranks(const Run& run, const Truncation& truncation);
/// Collective.
Outcome outcome_of(const Run& run, const Truncation& truncation);

}  // namespace paulium::engine
