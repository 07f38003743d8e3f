#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "paulium/engine/options.hpp"
#include "rules/rule.hpp"

namespace paulium::engine {

/// What a run may assume of its truncation. Each shortcut asks here first.
struct Shortcuts {
  /// Nothing is dropped, so a stage that is sure not to fit in memory can be refused at once.
  bool drops_nothing = true;
  /// There is a threshold, and a bound on a term's size bounds what becomes of it. That allows
  /// dropping doomed cosets, and longer stages at small angles.
  bool small_terms_vanish = false;
  /// The terms that one can make are limited by its size, at least on average.
  bool size_limits_growth = false;
  /// Terms are dropped between stages. Then a stage must not grow the sum by much, and terms that
  /// do not matter to an expectation value must not be skipped, because others' fate depends on
  /// them.
  bool cuts_between_stages = false;
  /// The Cliffords that it cannot see may be held back.
  StringProperty reads = StringProperty::nothing;
  /// A run of noise may be applied at once, with no judging in between.
  bool noise_merges = true;
};

/// The rules of one call, and what they have dropped on this rank.
class Truncation {
 public:
  /// Drops nothing but zeros.
  Truncation() = default;
  explicit Truncation(const Options& options);

  const Shortcuts& shortcuts() const { return shortcuts_; }
  /// Between stages, all but this many of the largest terms are dropped.
  std::optional<std::size_t> max_terms() const { return max_terms_; }

  /// Whether the call drops terms that no threshold would bring back.
  bool has_fixed_cuts() const { return has_fixed_cuts_; }

  /// Empty if no rule looks at strings. They are for terms that are stored multiplied by `unit`.
  StringTests tests_for(const Layout& layout, double unit = 1) const;
  /// With the threshold now in force. It refers to the tests.
  Rule rule(const StringTests& tests) const;
  Rule rule_by_size() const { return Rule(least_size(), scale_); }
  /// Its threshold is about the least size that is kept.
  Rule rule_for_growth() const;

  /// The threshold that drops terms. Under sampling that is not the option of the same name.
  double threshold() const { return threshold_; }
  /// The larger of that and `carried_cut`.
  double least_size() const { return std::max(threshold(), carried_cut); }
  /// Never lowers it. Any thread may call it.
  void raise_threshold(double threshold);
  /// After a stage that has left this many terms: sets `carried_cut`. Without it, dense matrices
  /// would pass `max_terms` many times over within a few gates.
  void carry_cut(std::size_t terms);
  /// `largest` is the operator's largest coefficient.
  void expect_sizes_up_to(double largest);
  Tally new_tally() const { return {.scale = scale_}; }

  /// Applies a `Rule`, or a test like one, to a row that lies between two stages.
  template <class Test>
  bool apply(const Test& test, Word* row, RowShape shape, Dropped& count) const {
    if (norm.is_one()) return test.apply(row, shape, count);
    Dropped one;
    if (test.apply(row, shape, one)) return true;
    const auto [bound, undiscounted] = norm(row, shape.words);
    count.add({one.sum() * bound, one.sum() * undiscounted});
    return false;
  }

  Dropped dropped;
  /// About the least size that `max_terms` kept when it was last applied, or 0 if it cut nothing.
  double last_cut = 0;
  /// A threshold that stands in for `max_terms` within a stage. Unlike the other, it may fall.
  double carried_cut = 0;
  /// Of the strings that the stage under way writes.
  StringNorm norm;
  /// How much of the call's work is done, and so how much of `max_error` may be spent by now.
  double share_done = 1;
  /// The most that the gates to come can multiply the error bound by.
  double gain_to_come = 1;

 private:
  std::vector<StringRule> judged_rules_;
  RuleTraits traits_{.reads = StringProperty::nothing, .reads_size = false, .enlarges = false};
  FloorSettings floors_;
  Shortcuts shortcuts_;
  bool has_fixed_cuts_ = false;
  std::optional<std::size_t> max_terms_;
  std::atomic<double> threshold_ = Rule::kLeastThreshold;
  double scale_ = 1;
};

}  // namespace paulium::engine
