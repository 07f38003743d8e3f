#include "truncation/truncate.hpp"

#include <algorithm>

#include "paulium/transport/collectives.hpp"
#include "sums/sum_data.hpp"
#include "truncation/largest.hpp"

namespace paulium::engine {
namespace {

/// A solver holds up to four sums, and the products that make the next.
constexpr double kShareOfBudget = 0.14;

}  // namespace

template <class Keep>
void Truncation::retain(Terms& terms, std::size_t first_block, Keep keep) {
  constexpr std::size_t kBlocksPerTask = 256;
  std::vector<Blocks> parts((terms.blocks.size() - first_block + kBlocksPerTask - 1) /
                            kBlocksPerTask);
  for (std::size_t k = first_block; k < terms.blocks.size(); ++k) {
    parts[(k - first_block) / kBlocksPerTask].push_back(std::move(terms.blocks[k]));
  }
  terms.blocks.resize(first_block);
  PerWorker<Dropped> dropped(crew_.run());
  crew_.run().parallel(parts.size(), [&](std::size_t worker, std::size_t k) {
    retain_rows(parts[k], terms.shape, [&](const Word* row) {
      if (keep(row)) return true;
      const double size = magnitude(row, terms.shape);
      const double strings = orbits_ != nullptr ? orbits_->orbit_size(row) : 1;
      dropped[worker].add(size, strings);
      return false;
    });
  });
  dropped.for_each([&](const Dropped& part) { dropped_.add(part); });
  for (Blocks& part : parts) append(terms.blocks, std::move(part));
}

std::function<void(Terms&)> Truncation::early_cut(double threshold) {
  floor_ = threshold;
  blocks_cut_ = 0;
  return [this](Terms& terms) {
    Run& run = crew_.run();
    const auto cut = [&] {
      // NaN is kept, so that an overflow is reported.
      retain(terms, blocks_cut_,
             [&](const Word* row) { return !(magnitude(row, terms.shape) < floor_); });
      blocks_cut_ = terms.blocks.size();
    };
    if (floor_ > 0) cut();
    if (!run.options().max_memory) return;
    const double share = kShareOfBudget * static_cast<double>(*run.options().max_memory) /
                         static_cast<double>(terms.size() * terms.shape.bytes() + 1);
    double needed = 0;
    if (share < 1) {
      SizeHistogram sizes;
      for_each_row(terms, [&](const Word* row) { sizes.add(magnitude(row, terms.shape)); });
      needed = sizes.threshold_for(share);
    }
    needed = transport::reduced(run.comm(), needed, transport::Reduction::max);
    if (needed <= floor_) return;
    run.stats.memory_limited = true;
    floor_ = needed;
    blocks_cut_ = 0;
    cut();
  };
}

PauliSum Truncation::finish(Draft draft, Width width, double unit) {
  Run& run = crew_.run();
  const Options& options = run.options();
  Terms& terms = draft.terms;
  if (options.threshold > 0 || options.max_weight) {
    const std::size_t heaviest = options.max_weight.value_or(SIZE_MAX);
    retain(terms, 0, [&](const Word* row) {
      return !(magnitude(row, terms.shape) / unit < options.threshold) &&
             (!options.max_weight || weight_of(row, terms.shape.words) <= heaviest);
    });
  }
  if (options.max_terms && transport::reduced(run.comm(), terms.size(), transport::Reduction::sum) >
                               *options.max_terms) {
    const Largest largest(run, draft.layout, terms.shape, {&terms.blocks, 1}, *options.max_terms);
    retain(terms, 0, [&](const Word* row) { return largest.includes(row); });
  }
  const Dropped dropped = std::exchange(dropped_, {});
  crew_.count_dropped({dropped.sum() / unit, dropped.norm() / unit});
  PauliSum sum = make_sum(run, width, std::move(draft.layout), std::move(terms));
  run.stats.peak_terms = std::max(run.stats.peak_terms, sum.size());
  return sum;
}

PauliSum Truncation::operator()(const PauliSum& sum, double unit) {
  const SumData& data = sum.data();
  return finish({data.layout, share_of(crew_.run(), sum, data.layout)}, data.width, unit);
}

}  // namespace paulium::engine
