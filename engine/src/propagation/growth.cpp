#include "propagation/growth.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/grouping.hpp"
#include "kernels/scalar_lanes.hpp"
#include "paulium/transport/collectives.hpp"
#include "paulium/transport/host.hpp"

namespace paulium::engine {

Growth survey_growth(Run& run, const Stage& stage, const Bins& bins, double threshold,
                     std::size_t giant) {
  const std::size_t steps = stage.steps.size();
  const bool independent = stage.partition.dimension == steps;
  constexpr double kLargestRatio = 1e200;
  PerWorker<Growth> parts(run, {std::vector<std::size_t>(steps + 1), steps});
  const bool rotations = stage.plan.kind == Plan::Kind::commuting;
  std::vector<Workspace> spaces(run.threads());
  const auto add_term = [&](std::size_t worker, const Word* row) {
    // A step multiplies the terms by at most its fan and their 1-norm by at most its gain. A
    // rotation keeps their 2-norm. Each of them is at least the threshold.
    Growth& growth = parts[worker];
    Index* const active = spaces[worker].active.reserve(steps);
    spaces[worker].scratch.reserve(stage.words);
    const double ratio = std::min(magnitude(row, bins.shape) / threshold, kLargestRatio);
    const double by_squares = rotations ? ratio * ratio : kLargestRatio;
    std::size_t doublings = 0;
    double by_count = 1;
    double by_norm = ratio;
    std::size_t terms = 1;
    ++growth.terms[0];
    const Index count = list_active<ScalarLanes, 0>(stage, &row, 1, spaces[worker], active);
    for (const std::size_t k : std::span(active, count)) {
      const Step& step = stage.steps[k];
      // Smaller factors could end in underflow.
      if (std::min(std::abs(step.cos), std::abs(step.sin)) > 1e-3) ++doublings;
      if (terms > giant) continue;
      by_count *= step.fan;
      by_norm *= step.gain + std::abs(step.tracking.pace);
      const auto bound = static_cast<std::size_t>(std::min({by_count, by_norm, by_squares}));
      growth.terms[k + 1] += std::max(bound, terms) - terms;
      terms = std::max(bound, terms);
      if (terms > giant) growth.safe_steps = std::min(growth.safe_steps, k);
    }
    if (independent && ratio == kLargestRatio)
      growth.doublings = std::max(growth.doublings, doublings);
  };
  run.parallel(bins.blocks.size(), [&](std::size_t worker, std::size_t bin) {
    for (const Block& block : bins.blocks[bin]) {
      for_each_row(block.span(), bins.shape, [&](const Word* row) { add_term(worker, row); });
    }
  });

  Growth all{std::vector<std::size_t>(steps + 1), steps};
  parts.for_each([&](const Growth& part) {
    for (std::size_t k = 0; k <= steps; ++k) all.terms[k] += part.terms[k];
    all.safe_steps = std::min(all.safe_steps, part.safe_steps);
    all.doublings = std::max(all.doublings, part.doublings);
  });
  transport::all_reduce(run.comm(), all.terms, transport::Reduction::sum);
  all.safe_steps = transport::reduced(run.comm(), all.safe_steps, transport::Reduction::min);
  std::partial_sum(all.terms.begin(), all.terms.end(), all.terms.begin());
  return all;
}

void require_room_for(const Growth& growth, std::size_t terms, RowShape shape, const Comm& comm) {
  // Over m independent rotations, a coset's terms before times its terms after are at least 2^m.
  constexpr std::size_t kMostDoublings = 62;
  const double least =
      std::ldexp(1.0, static_cast<int>(std::min(growth.doublings, kMostDoublings))) /
      static_cast<double>(std::max<std::size_t>(terms, 1));
  const double more = (least - static_cast<double>(terms)) * static_cast<double>(shape.bytes());
  constexpr double kWorthAsking = 1e9;
  if (more > kWorthAsking &&
      more / comm.size() > static_cast<double>(transport::available_memory())) {
    refuse_memory(static_cast<std::size_t>(std::min(more, 1e19)));
  }
}

}  // namespace paulium::engine
