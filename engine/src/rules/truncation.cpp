#include "rules/truncation.hpp"

#include <algorithm>
#include <cmath>

#include "rules/registry.hpp"

namespace paulium::engine {

Truncation::Truncation(const Options& options) : max_terms_(options.max_terms) {
  raise_threshold(options.threshold);
  for (const RuleMaker make : registered_rules()) {
    auto rule = make(options);
    if (!rule) continue;
    traits_ = {std::max(traits_.sight, rule->traits.sight),
               traits_.reads_size || rule->traits.reads_size,
               traits_.enlarges || rule->traits.enlarges};
    string_rules_.push_back(std::move(*rule));
  }
  shortcuts_ = {.drops_nothing = options.threshold == 0 && string_rules_.empty() && !max_terms_ &&
                                 !options.max_memory,
                .never_enlarges = !traits_.enlarges,
                .small_terms_vanish = options.threshold > 0 && !traits_.enlarges,
                .terms_are_independent = !max_terms_,
                .sight = traits_.sight,
                .noise_merges = !traits_.reads_size};
}

StringTests Truncation::tests_for(const Layout& layout) const {
  StringTests tests{.words = layout.words()};
  Judge& all = tests.judge;
  for (const StringRule& rule : string_rules_) {
    tests.max_weight = std::min(tests.max_weight, rule.max_weight);
    if (!rule.judge_for) continue;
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
  return tests;
}

Rule Truncation::rule(const StringTests& tests) const {
  return Rule(threshold_, scale_, tests.empty() ? nullptr : &tests, traits_);
}

void Truncation::raise_threshold(double threshold) {
  double now = threshold_;
  while (now < threshold && !threshold_.compare_exchange_weak(now, threshold)) {
  }
}

void Truncation::expect_sizes_up_to(double largest) {
  if (std::isnormal(largest)) scale_ = std::ldexp(1.0, -std::ilogb(largest));
}

}  // namespace paulium::engine
