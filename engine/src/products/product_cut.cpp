#include "products/product_cut.hpp"

#include <algorithm>

#include "paulium/engine/option_table.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace engine {
namespace {

/// A solver holds up to four sums, and the products that make the next.
constexpr double kShareOfBudget = 0.14;

}  // namespace

std::function<void(Terms&)> ProductCut::while_merging(bool unit_is_one) {
  threshold_ = unit_is_one && !run_.options().sample ? run_.options().threshold : 0;
  blocks_cut_ = 0;
  return [this](Terms& terms) {
    const auto cut_from = [&](std::size_t first_block) {
      cuts_.apply(Rule(threshold_), terms.shape, terms, first_block);
      blocks_cut_ = terms.blocks.size();
    };
    if (threshold_ > 0) cut_from(std::min(blocks_cut_, terms.blocks.size()));
    if (!run_.options().max_memory) return;
    const double share = kShareOfBudget * static_cast<double>(*run_.options().max_memory) /
                         static_cast<double>(terms.size() * terms.shape.bytes() + 1);
    const double needed = threshold_to_keep(run_, share, spans_of(terms.blocks), terms.shape);
    if (needed <= threshold_) return;
    run_.stats.memory_limited = true;
    threshold_ = needed;
    cut_from(0);
  };
}

PauliSum ProductCut::finish(RawSum raw, Width width, double unit) {
  Terms& terms = raw.terms;
  const StringTests tests = truncation_.tests_for(raw.layout, unit);
  if (run_.options().threshold > 0 || !tests.empty())
    cuts_.apply(truncation_.rule(tests).in_unit(unit), terms.shape, terms);
  if (run_.options().rule)
    terms = cuts_.apply_user_rule(std::move(terms), raw.layout, width.qubits, unit);
  const std::size_t count = truncation_.max_terms() ? transport::reduced(run_.comm(), terms.size(),
                                                                         transport::Reduction::sum)
                                                    : 0;
  cuts_.apply_limits(terms, raw.layout, count, unit);
  PauliSum sum = make_sum(run_, width, std::move(raw));
  run_.stats.peak_terms = std::max(run_.stats.peak_terms, sum.size());
  return sum;
}

PauliSum ProductCut::operator()(const PauliSum& sum, double unit) {
  const SumData& data = sum.data();
  return finish({data.layout, share_of(run_, sum, data.layout)}, data.width, unit);
}

PauliSum ProductCut::keep_share(const PauliSum& sum, double share) {
  Terms terms = share_of(run_, sum, sum.data().layout);
  cuts_.apply(Rule(threshold_to_keep(run_, share, spans_of(terms.blocks), terms.shape)),
              terms.shape, terms);
  return finish({sum.data().layout, std::move(terms)}, sum.width());
}

}  // namespace engine

PauliSum PauliSum::truncate(const Options& limits) const {
  Outcome unused;
  return truncate_reporting(limits, unused);
}

PauliSum PauliSum::truncate_reporting(const Options& limits, Outcome& dropped) const {
  const Comm ranks = engine::common_comm(comm(), limits.comm);
  return ranks.together([&] {
    check_options("truncate", limits);
    engine::Run run(limits, ranks);
    engine::Agreement(run, "truncate").add("operators", *this).add_options().check();
    run.end_if_only_checking();
    engine::Truncation truncation(limits);
    PauliSum result = engine::ProductCut(run, truncation)(*this);
    dropped = engine::outcome_of(run, truncation);
    return result;
  });
}

}  // namespace paulium
