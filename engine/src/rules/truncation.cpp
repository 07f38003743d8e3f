#include "rules/truncation.hpp"

#include <algorithm>
#include <cmath>

#include "rules/registry.hpp"

namespace paulium::engine {

Truncation::Truncation(const Options& options) : max_terms_(options.max_terms) {
  if (!options.sample) raise_threshold(options.threshold);
  bool judge_reads_size = false;
  bool judge_enlarges = false;
  for (const RuleMaker make : registered_rules()) {
    auto rule = make(options);
    if (!rule) continue;
    traits_ = {combined(traits_.reads, rule->traits.reads),
               traits_.reads_size || rule->traits.reads_size,
               traits_.enlarges || rule->traits.enlarges};
    floors_ = rule->floors.value_or(floors_);
    if (!rule->judge_for) continue;
    judge_reads_size |= rule->traits.reads_size;
    judge_enlarges |= rule->traits.enlarges;
    judged_rules_.push_back(std::move(*rule));
  }
  const bool between_stages = max_terms_ || options.max_error || options.rule;
  has_fixed_cuts_ =
      options.max_weight || !judged_rules_.empty() || options.max_error || options.rule;
  shortcuts_ = {.drops_nothing = options.threshold == 0 && !has_fixed_cuts_ && !max_terms_ &&
                                 !options.max_memory,
                // Subnormal numbers round too coarsely for any bound.
                .small_terms_vanish = std::isnormal(options.threshold) && !traits_.enlarges,
                .size_limits_growth = options.threshold > 0 && !judge_enlarges,
                .cuts_between_stages = between_stages,
                .reads = options.rule ? StringProperty::letters : traits_.reads,
                .noise_merges = !judge_reads_size && !floors_.seed};
}

Rule Truncation::rule_for_growth() const {
  if (!traits_.enlarges) return rule_by_size();
  return shortcuts_.size_limits_growth ? Rule(floors_.threshold) : Rule();
}

StringTests Truncation::tests_for(const Layout& layout, double unit) const {
  Judge all;
  for (const StringRule& rule : judged_rules_) {
    Judge next = rule.judge_for(layout);
    if (!all) {
      all = std::move(next);
      continue;
    }
    all = [first = std::move(all), second = std::move(next)](const Word* string, double size) {
      const double factor = first(string, size);
      return factor == 0 ? 0 : factor * second(string, factor * size);
    };
  }
  return {floors_, std::move(all), layout, unit};
}

Rule Truncation::rule(const StringTests& tests) const {
  return Rule(least_size(), scale_, tests.empty() ? nullptr : &tests, traits_);
}

void Truncation::raise_threshold(double threshold) {
  double now = threshold_;
  while (now < threshold && !threshold_.compare_exchange_weak(now, threshold)) {
  }
}

void Truncation::carry_cut(std::size_t terms) {
  if (last_cut > 0) {
    carried_cut = last_cut / 2;
  } else if (max_terms_ && terms < *max_terms_ - *max_terms_ / 8) {
    carried_cut /= 2;
  }
}

void Truncation::expect_sizes_up_to(double largest) {
  if (std::isnormal(largest)) scale_ = std::ldexp(1.0, -std::ilogb(largest));
}

}  // namespace paulium::engine
