#include "loop/growth.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/kernels.hpp"
#include "kernels/strings/strings.hpp"
#include "paulium/transport/collectives.hpp"
#include "paulium/transport/host.hpp"
#include "schedule/hashed_span.hpp"
#include "simd/scalar_lanes.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kBlocksPerTask = 16;
/// A thinned survey takes one in this many of the terms under this many thresholds.
constexpr std::size_t kThinning = 32;
/// Smaller factors could end in underflow.
constexpr double kLeastSureFactor = 1e-3;

struct StepGrowth {
  double fan_out;
  double gain;
  /// Whether it surely makes two terms of one.
  bool doubles;
};

/// A rotation in the span of those before it makes no more strings than they could. That is worth
/// finding out where most steps are such. Otherwise this is empty.
std::vector<Word> hashes_if_repetitive(const Stage& stage) {
  std::vector<Word> hashes;
  SizeSwitch& per_dimension = method_switches.steps_per_dimension;
  if (stage.branching <= per_dimension.size * stage.partition.dimension) return hashes;
  per_dimension.note();
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    hashes.push_back(linear_hash(stage.layout.unpack(stage.generator(k))));
  }
  return hashes;
}

}  // namespace

Growth survey_growth(Run& run, const Stage& stage, const Bins& bins, const Rule& rule,
                     double tangent_scale, bool thinned) {
  const auto giant = static_cast<std::int64_t>(method_switches.giant_coset.size);
  const std::size_t steps = stage.steps.size();
  const bool independent = stage.partition.dimension == steps;
  constexpr double kLargestRatio = 1e200;
  const double in_coset = std::ldexp(1.0, static_cast<int>(stage.partition.dimension));
  PerWorker<Growth> parts(run, {std::vector<std::size_t>(steps + 1), steps});
  const bool rotations = stage.kind == Plan::Kind::commuting;
  std::vector<CosetSpace> spaces(run.threads());
  const std::vector<Word> hashes = rotations ? hashes_if_repetitive(stage) : std::vector<Word>();
  PerWorker<HashedSpan> spans(run);
  std::vector<StepGrowth> limits;
  limits.reserve(steps);
  for (const Step& step : stage.steps) {
    limits.push_back({static_cast<double>(step.fan_out),
                      step.gain + tangent_scale * std::abs(step.derivative.direction),
                      std::min(std::abs(step.cos), std::abs(step.sin)) > kLeastSureFactor});
  }
  const auto add_term = [&](std::size_t worker, const Word* row) {
    // A step multiplies the terms by at most its fan-out and their 1-norm by at most its gain. A
    // rotation keeps their 2-norm. Each of them is at least the threshold.
    Growth& growth = parts[worker];
    std::size_t* const added = growth.terms.data();
    ++added[0];
    const double ratio =
        std::min(rule.in_thresholds(size_with_tangent(row, bins.shape())), kLargestRatio);
    const double by_squares = rotations ? ratio * ratio : kLargestRatio;
    if (by_squares < 2) return;
    const std::size_t copies = thinned && ratio < kThinning ? kThinning : 1;
    if (copies > 1 && (Strings<0>(stage.words).hash(row) >> 32) % kThinning != 0) return;
    const std::span active = run.kernels().active_steps(stage, row, spaces[worker]);
    HashedSpan* const span = hashes.empty() ? nullptr : &spans[worker];
    if (span != nullptr) span->clear();
    double by_count = 1;
    double by_norm = ratio;
    std::int64_t terms = 1;
    for (const std::size_t k : active) {
      if (span == nullptr || span->add(hashes[k]))
        by_count = std::min(by_count * limits[k].fan_out, in_coset);
      by_norm *= limits[k].gain;
      const double most = std::min(std::min(by_count, by_norm), by_squares);
      const std::int64_t bound = std::max(static_cast<std::int64_t>(most), terms);
      added[k + 1] += copies * (bound - terms);
      terms = bound;
      if (terms > giant) growth.safe_steps = std::min(growth.safe_steps, k);
      if (terms > giant || most == by_squares) break;
    }
    if (terms > giant) method_switches.giant_coset.note();
    if (!independent || ratio < kLargestRatio || active.size() <= growth.doublings) return;
    const std::size_t doublings =
        std::count_if(active.begin(), active.end(), [&](Index k) { return limits[k].doubles; });
    growth.doublings = std::max(growth.doublings, doublings);
  };
  const std::vector<RowSpan> rows = bins.spans();
  run.for_each_block(
      rows,
      [&](std::size_t worker, RowSpan span) {
        for_each_row(span, bins.shape(), [&](const Word* row) { add_term(worker, row); });
      },
      kBlocksPerTask);

  Growth all{std::vector<std::size_t>(steps + 1), steps};
  parts.for_each([&](const Growth& part) {
    for (std::size_t k = 0; k <= steps; ++k) all.terms[k] += part.terms[k];
    all.safe_steps = std::min(all.safe_steps, part.safe_steps);
    all.doublings = std::max(all.doublings, part.doublings);
  });
  // One reduction for both: the ranks also count at which step each stops being safe.
  all.terms.resize(2 * (steps + 1));
  const auto stops = all.terms.begin() + static_cast<std::ptrdiff_t>(steps + 1);
  all.terms[steps + 1 + all.safe_steps] = 1;
  transport::all_reduce(run.comm(), all.terms, transport::Reduction::sum);
  all.safe_steps =
      std::find_if(stops, all.terms.end(), [](std::size_t n) { return n > 0; }) - stops;
  all.terms.resize(steps + 1);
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
